# One node has a block of 61 addresses, of which its one pod has one.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: p}}
spec: {podCIDRs: [10.1.0.0/26]}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: other, name: first}
spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 10m}}}]}
status: {phase: Running, podIPs: [{ip: 10.1.0.5}]}
---
{apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {maxSize: 2}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, resources: {requests: {cpu: 10m}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 150}
