# Of two nodes, only the newer declares that it can restart all containers of a pod.
apiVersion: v1
kind: Node
metadata: {name: newer, labels: {kubernetes.io/hostname: newer, pool: p}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, declaredFeatures: [RestartAllContainersOnContainerExits], conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: older, labels: {kubernetes.io/hostname: older, pool: q}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, resources: {requests: {cpu: 1}}, restartPolicy: Never, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [7]}}]}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 6}
