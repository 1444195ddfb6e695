# Pool web has a node of 4 cores in each of three zones, and may have one more. Each runs 3 of the 9 one-core pods of shop/web, whose max is 20.
apiVersion: v1
kind: Node
metadata: {name: a1, labels: {kubernetes.io/hostname: a1, pool: web, topology.kubernetes.io/zone: a, node.kubernetes.io/instance-type: small}}
spec: {podCIDRs: [10.244.0.0/24]}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: b1, labels: {kubernetes.io/hostname: b1, pool: web, topology.kubernetes.io/zone: b, node.kubernetes.io/instance-type: small}}
spec: {podCIDRs: [10.244.1.0/24]}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: c1, labels: {kubernetes.io/hostname: c1, pool: web, topology.kubernetes.io/zone: c, node.kubernetes.io/instance-type: small}}
spec: {podCIDRs: [10.244.2.0/24]}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
{apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: web}, spec: {maxSize: 4}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: web, labels: {tier: front}}
spec: {replicas: 9, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: shop, name: web}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}}
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-0, labels: &labels {app: web, pod-template-hash: "1"}, ownerReferences: &owner [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, uid: "1", controller: true}]},
   spec: {nodeName: a1, containers: &app [{name: app, resources: {requests: {cpu: 1}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-1, labels: *labels, ownerReferences: *owner}, spec: {nodeName: a1, containers: *app}}
- {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-2, labels: *labels, ownerReferences: *owner}, spec: {nodeName: a1, containers: *app}}
- {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-3, labels: *labels, ownerReferences: *owner}, spec: {nodeName: b1, containers: *app}}
- {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-4, labels: *labels, ownerReferences: *owner}, spec: {nodeName: b1, containers: *app}}
- {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-5, labels: *labels, ownerReferences: *owner}, spec: {nodeName: b1, containers: *app}}
- {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-6, labels: *labels, ownerReferences: *owner}, spec: {nodeName: c1, containers: *app}}
- {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-7, labels: *labels, ownerReferences: *owner}, spec: {nodeName: c1, containers: *app}}
- {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-8, labels: *labels, ownerReferences: *owner}, spec: {nodeName: c1, containers: *app}}
