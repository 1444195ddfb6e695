# Three Deployments of 1 CPU each have an open window with a min of 4. Their pool is empty.
apiVersion: headroom.dev/v1alpha1
kind: NodePool
metadata: {name: p}
spec: {maxSize: 20, template: {allocatable: {cpu: 4, memory: 16Gi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: a, annotations: {v2.headroom.dev/hpa-scale: '{"schedules":[{"name":"all","start":"00:00","end":"24:00","min":4}]}'}}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: b, annotations: {v2.headroom.dev/hpa-scale: '{"schedules":[{"name":"all","start":"00:00","end":"24:00","min":4}]}'}}
spec:
  selector: {matchLabels: {app: b}}
  template: {metadata: {labels: {app: b}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: c, annotations: {v2.headroom.dev/hpa-scale: '{"schedules":[{"name":"all","start":"00:00","end":"24:00","min":4}]}'}}
spec:
  selector: {matchLabels: {app: c}}
  template: {metadata: {labels: {app: c}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
