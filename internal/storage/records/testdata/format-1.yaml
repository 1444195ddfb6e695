# One record of each table, with every field set. Never change this file: it stands for what clusters hold.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scaleintent-97375646b1deb3d2d5c406cd15750035
  namespace: headroom-system
  labels: {headroom.dev/record: scaleintent}
data:
  format: "1"
  key: shop/web
  value: |
    {"user": "system:serviceaccount:shop:deployer", "object": {
      "metadata": {"name": "web", "namespace": "shop", "uid": "5d0c2a52-7c0e-4c3f-9d57-0a9b8f6f1a01", "generation": 2,
        "creationTimestamp": "2026-11-26T10:00:00Z", "labels": {"team": "shop"}, "finalizers": ["example.com/hold"],
        "managedFields": [{"manager": "kubectl", "operation": "Apply", "apiVersion": "headroom.dev/v1alpha1", "time": "2026-11-26T10:00:00Z",
          "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {"f:minReplicas": {}}}}]},
      "spec": {"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "minReplicas": 10, "maxReplicas": 50,
        "expiresAt": "2026-11-28T00:00:00Z", "capacityPolicy": "Clamp",
        "schedules": [{"name": "peak", "days": ["Fri"], "start": "08:00", "end": "18:00", "timeZone": "Europe/Paris", "minReplicas": 20, "maxReplicas": 60}]}}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: nodepool-a1fc82d7c86f4ddaef9f6e6ccfe9d75e
  namespace: headroom-system
  labels: {headroom.dev/record: nodepool}
data:
  format: "1"
  key: /web
  value: |
    {"user": "admin", "object": {
      "metadata": {"name": "web", "uid": "5d0c2a52-7c0e-4c3f-9d57-0a9b8f6f1a02", "generation": 1, "creationTimestamp": "2026-11-26T10:00:00Z"},
      "spec": {"nodeSelector": {"matchLabels": {"rack": "r7"}}, "type": "Edge", "labels": {"tier": "gold"}, "annotations": {"owner": "shop"},
        "taints": [{"key": "dedicated", "value": "web", "effect": "NoSchedule"}], "autonomy": true, "minSize": 1, "maxSize": 9, "replicas": 3,
        "spare": {"pods": 2, "requests": {"cpu": "500m"}}, "priority": 5,
        "template": {"labels": {"disk": "ssd"}, "taints": [{"key": "spot", "effect": "PreferNoSchedule"}], "allocatable": {"cpu": "3600m", "memory": "14Gi"},
          "capacity": {"cpu": "4", "memory": "16Gi"}, "reserved": {"cpu": "400m"}, "price": "192m"}}}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ipamrange-de28480184fdcf87ce6f3c28958ea54a
  namespace: headroom-system
  labels: {headroom.dev/record: ipamrange}
data:
  format: "1"
  key: /extra
  value: |
    {"user": "admin", "object": {
      "metadata": {"name": "extra", "uid": "5d0c2a52-7c0e-4c3f-9d57-0a9b8f6f1a03", "generation": 1, "creationTimestamp": "2026-11-26T10:00:00Z"},
      "spec": {"ipv4": {"cidr": "10.245.0.0/16", "nodeMaskSize": 25}, "ipv6": {"cidr": "fd00:1::/56", "nodeMaskSize": 64}, "pools": ["web"]}}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: baseline-97375646b1deb3d2d5c406cd15750035
  namespace: headroom-system
  labels: {headroom.dev/record: baseline}
data:
  format: "1"
  key: shop/web
  value: |
    {"override": {"hpa": "web", "baseline": {"minReplicas": 2, "maxReplicas": 10}, "seen": {"minReplicas": 10, "maxReplicas": 50},
       "pending": {"revision": 0, "time": "2026-11-27T07:00:00Z", "reason": "Schedule", "after": {"minReplicas": 20, "maxReplicas": 60}},
       "source": "Declared", "schedule": "peak", "created": true, "endedBy": "admin", "reverts": ["2026-11-27T06:00:00Z"],
       "owners": {"minReplicas": [{"manager": "helm", "operation": "Apply", "apiVersion": "autoscaling/v2"}]},
       "contest": {"request": "Declared 10..50 ", "rival": "helm"}},
     "refusal": {"reason": "WriteRefused", "message": "denied"},
     "history": [{"revision": 1, "time": "2026-11-26T10:00:00Z", "reason": "Declared", "user": "admin", "manager": "kubectl",
       "before": {"minReplicas": 2, "maxReplicas": 10}, "after": {"minReplicas": 10, "maxReplicas": 50}}]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scaling-a1fc82d7c86f4ddaef9f6e6ccfe9d75e
  namespace: headroom-system
  labels: {headroom.dev/record: scaling}
data:
  format: "1"
  key: /web
  value: |
    {"groups": {"web-a": {"order": 4, "grown": "2026-11-27T08:00:00Z", "failures": 1, "backoffUntil": "2026-11-27T08:05:00Z"}},
     "actions": [{"time": "2026-11-27T08:00:00Z", "action": "ScaleUp", "reason": "PendingPods", "message": "group web-a goes from 3 to 4 nodes", "dryRun": true}]}
