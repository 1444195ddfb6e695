# Three nodes of 1 CPU hold three of the four blocks of 10.0.0.0/22. Their pool may have ten, and web asks for ten pods of 1 CPU.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: p}}
spec: {podCIDRs: [10.0.0.0/24]}
status: {allocatable: {cpu: 1, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: b, labels: {kubernetes.io/hostname: b, pool: p}}
spec: {podCIDRs: [10.0.1.0/24]}
status: {allocatable: {cpu: 1, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: c, labels: {kubernetes.io/hostname: c, pool: p}}
spec: {podCIDRs: [10.0.2.0/24]}
status: {allocatable: {cpu: 1, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: headroom.dev/v1alpha1
kind: NodePool
metadata: {name: p}
spec: {maxSize: 10}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 1, maxReplicas: 10}
