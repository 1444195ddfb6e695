# Format 1, as it is since there are ScaleEvents. Every later release must read it whole.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scaleevent-49d812f9e10b4fe10a3ce261c2490287
  namespace: headroom-system
  labels: {headroom.dev/record: scaleevent}
data:
  format: "1"
  key: shop/sale
  value: |
    {"user": "admin", "object": {"metadata": {"name": "sale", "namespace": "shop", "uid": "1", "generation": 1, "creationTimestamp": "2026-11-01T00:00:00Z"},
       "spec": {"selector": {"matchLabels": {"tier": "front"}, "matchExpressions": [{"key": "canary", "operator": "DoesNotExist"}]},
         "start": "2026-11-27T00:00:00Z", "end": "2026-11-30T00:00:00Z", "minReplicas": 4, "maxReplicas": "200%"}}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scaleintent-01d435e731b808648dbf0c82cc875702
  namespace: headroom-system
  labels: {headroom.dev/record: scaleintent}
data:
  format: "1"
  key: shop/chart
  value: |
    {"user": "admin", "object": {"metadata": {"name": "chart", "namespace": "shop", "uid": "2", "generation": 1, "creationTimestamp": "2026-11-01T00:00:00Z"},
       "spec": {"targetRef": {"kind": "Deployment", "name": "queue"}, "maxReplicas": 20}}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: baseline-f55b13a103488d1f77bbc6a7e73346cd
  namespace: headroom-system
  labels: {headroom.dev/record: baseline}
data:
  format: "1"
  key: shop/queue
  value: |
    {"override": {"hpa": "scaledobject/queue", "baseline": {"minReplicas": 0, "maxReplicas": 100}, "seen": {"minReplicas": 4, "maxReplicas": 40},
       "source": "Declared", "standIn": "chart", "absent": ["minReplicaCount", "maxReplicaCount"],
       "raise": {"events": ["sale"], "from": {"minReplicas": 0, "maxReplicas": 20}}}}
