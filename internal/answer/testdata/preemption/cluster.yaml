# One fixed node of 4 CPUs holds three placeholders of 1 CPU, with a priority of -10.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: p, zone: z}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: other, name: spare-0, labels: {app: spare}}
spec: {nodeName: a, priority: -10, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: other, name: spare-1, labels: {app: spare}}
spec: {nodeName: a, priority: -10, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: other, name: spare-2, labels: {app: spare}}
spec: {nodeName: a, priority: -10, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, resources: {requests: {cpu: 1}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}
