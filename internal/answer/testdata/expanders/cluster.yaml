# Four pods of 2 CPUs and 2Gi wait for one of four empty pools. A tie goes to the first by name.
apiVersion: headroom.dev/v1alpha1
kind: NodePool
metadata: {name: capped}
spec: {maxSize: 1, template: {allocatable: {cpu: 4, memory: 4Gi}}}
---
apiVersion: headroom.dev/v1alpha1
kind: NodePool
metadata: {name: cheap}
spec: {maxSize: 9, template: {allocatable: {cpu: 5, memory: 5Gi}, price: 1}}
---
apiVersion: headroom.dev/v1alpha1
kind: NodePool
metadata: {name: snug}
spec: {maxSize: 9, template: {allocatable: {cpu: 2, memory: 2Gi}, price: 10}}
---
apiVersion: headroom.dev/v1alpha1
kind: NodePool
metadata: {name: vast}
spec: {maxSize: 9, priority: 5, template: {allocatable: {cpu: 64, memory: 64Gi}, price: 100}}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: p0}
spec: {containers: [{name: app, resources: {requests: {cpu: 2, memory: 2Gi}}}]}
status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: p1}
spec: {containers: [{name: app, resources: {requests: {cpu: 2, memory: 2Gi}}}]}
status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: p2}
spec: {containers: [{name: app, resources: {requests: {cpu: 2, memory: 2Gi}}}]}
status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: p3}
spec: {containers: [{name: app, resources: {requests: {cpu: 2, memory: 2Gi}}}]}
status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
