# A pool has a node in each of three zones, and Cluster Autoscaler a group of 1 to 3 nodes for each.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, worker.gardener.cloud/pool: work, topology.kubernetes.io/zone: a}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: b, labels: {kubernetes.io/hostname: b, worker.gardener.cloud/pool: work, topology.kubernetes.io/zone: b}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: c, labels: {kubernetes.io/hostname: c, worker.gardener.cloud/pool: work, topology.kubernetes.io/zone: c}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: cluster-autoscaler-status}
data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
