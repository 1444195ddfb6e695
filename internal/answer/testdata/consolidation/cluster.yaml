# Karpenter's pool has three idle nodes with a small pod each, and a busy one that must stay and has room for them.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, karpenter.sh/nodepool: general}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: b, labels: {kubernetes.io/hostname: b, karpenter.sh/nodepool: general}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: c, labels: {kubernetes.io/hostname: c, karpenter.sh/nodepool: general}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: busy, labels: {kubernetes.io/hostname: busy, karpenter.sh/nodepool: general}, annotations: {karpenter.sh/do-not-disrupt: "true"}}
status: {allocatable: {cpu: 16, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: shop, name: small}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: big, labels: {app: small}}
spec: {nodeName: busy, containers: [{name: app, resources: {requests: {cpu: 12}}}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: on-a, labels: {app: small}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: small, controller: true}]}
spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: on-b, labels: {app: small}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: small, controller: true}]}
spec: {nodeName: b, containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: on-c, labels: {app: small}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: small, controller: true}]}
spec: {nodeName: c, containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
