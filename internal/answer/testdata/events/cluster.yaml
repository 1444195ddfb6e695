# One node of 10 CPUs. Each replica takes 1, and none runs. The time is 2026-01-02T03:04:05Z, a Friday.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: p}}
spec: {podCIDRs: [10.244.0.0/24]}
status: {allocatable: {cpu: 10, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: web, labels: {tier: front}}
spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 1, maxReplicas: 3}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: api, labels: {tier: back}}
spec: {selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: api}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, minReplicas: 1, maxReplicas: 2}
---
apiVersion: headroom.dev/v1alpha1
kind: ScaleEvent
metadata: {namespace: shop, name: sale}
spec: {selector: {}, start: "2026-01-03T00:00:00Z", end: "2026-01-04T00:00:00Z", minReplicas: "150%", maxReplicas: "200%"}
