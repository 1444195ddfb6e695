# Pool p has one node of 8 CPUs, and pool q a tainted one of 16 with 4 GPUs. web has no replica, and asks for 6 pods of 1 CPU.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: p}}
status: {allocatable: {cpu: 8, memory: 32Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: b, labels: {kubernetes.io/hostname: b, pool: q}}
spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
status: {allocatable: {cpu: 16, memory: 32Gi, pods: 110, nvidia.com/gpu: 4}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {mesh: enabled}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: web, annotations: {deployment.kubernetes.io/revision: "2"}}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: shop, name: web-old, annotations: {deployment.kubernetes.io/revision: "1"}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: shop, name: web-new, annotations: {deployment.kubernetes.io/revision: "2"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: other}
spec:
  selector: {matchLabels: {app: other}}
  template: {metadata: {labels: {app: other}}, spec: {containers: [{name: app}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 1, maxReplicas: 6}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: gold}
value: 10
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: vm}
overhead: {podFixed: {cpu: 1}}
