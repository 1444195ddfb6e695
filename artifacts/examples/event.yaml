# Doubles the bounds of every autoscaled workload in shop for a long weekend.
apiVersion: headroom.dev/v1alpha1
kind: ScaleEvent
metadata:
  name: black-friday
  namespace: shop
spec:
  selector: {}
  start: "2030-11-29T00:00:00Z"
  end: "2030-12-03T00:00:00Z"
  minReplicas: "200%"
  maxReplicas: "200%"
