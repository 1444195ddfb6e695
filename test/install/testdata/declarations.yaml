# What the baseline release is given to store, before an upgrade.
apiVersion: headroom.dev/v1alpha1
kind: NodePool
metadata:
  name: web
  labels: {kept: "yes"}
  annotations: {note: "Zoë's pool"}
spec:
  labels: {tier: gold}
  annotations: {owner: shop}
  taints: [{key: dedicated, value: web, effect: PreferNoSchedule}]
  minSize: 1
  maxSize: 9
  priority: 5
  spare: {pods: 2, requests: {cpu: 500m}}
  template: {labels: {disk: ssd}, allocatable: {cpu: 3600m, memory: 14Gi}, price: 192m}
---
apiVersion: headroom.dev/v1alpha1
kind: IPAMRange
metadata:
  name: extra
  labels: {kept: "yes"}
spec:
  ipv4: {cidr: 10.245.0.0/16, nodeMaskSize: 25}
  pools: [web]
---
apiVersion: headroom.dev/v1alpha1
kind: ScaleIntent
metadata:
  name: web
  namespace: default
  labels: {kept: "yes"}
spec:
  maxReplicas: 20
  expiresAt: "2100-01-01T00:00:00Z"
  schedules:
    - {name: peak, days: [Fri], start: "08:00", end: "18:00", timeZone: Europe/Paris, maxReplicas: 20}
