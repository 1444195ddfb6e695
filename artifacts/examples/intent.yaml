# Keeps at least 8 replicas of the Deployment checkout during shopping hours in Paris.
apiVersion: headroom.dev/v1alpha1
kind: ScaleIntent
metadata:
  name: checkout
  namespace: shop
spec:
  schedules:
    - name: shopping-hours
      days: [Mon, Tue, Wed, Thu, Fri, Sat]
      start: "08:00"
      end: "20:00"
      timeZone: Europe/Paris
      minReplicas: 8
