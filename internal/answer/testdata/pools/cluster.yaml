# Nodes of several platforms and states, with finished pods on one.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, karpenter.sh/nodepool: general, karpenter.sh/capacity-type: spot}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: b, labels: {kubernetes.io/hostname: b, karpenter.sh/nodepool: general, karpenter.sh/capacity-type: on-demand}}
spec: {unschedulable: true}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: c, labels: {kubernetes.io/hostname: c, eks.amazonaws.com/nodegroup: Core_1}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Node
metadata: {name: d, labels: {kubernetes.io/hostname: d, team: blue}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: running}
spec: {nodeName: d, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: failed}
spec: {nodeName: d, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
status: {phase: Failed}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: done}
spec: {nodeName: d, containers: [{name: app, resources: {requests: {cpu: 2}}}]}
status: {phase: Succeeded}
