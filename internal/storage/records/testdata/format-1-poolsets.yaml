# Format 1, as it is since there are PoolSets. Every later release must read it whole.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: poolset-c55ad709dd8e065091e0c2365c5f4cc8
  namespace: headroom-system
  labels: {headroom.dev/record: poolset}
data:
  format: "1"
  key: shop/till
  value: |
    {"user": "admin", "object": {"metadata": {"name": "till", "namespace": "shop", "uid": "1", "generation": 1, "creationTimestamp": "2026-12-01T00:00:00Z",
         "finalizers": ["headroom.dev/pool-set"]},
       "spec": {"templateRef": {"kind": "Deployment", "name": "till"}, "serviceRef": {"name": "till"}, "replicas": 2, "toleratePoolTaints": true,
         "pools": ["bern"], "poolSelector": {"matchLabels": {"kind": "shop"}},
         "overrides": [{"pools": ["bern"], "replicas": 4, "images": {"app": "till:2"}, "patch": {"spec": {"minReadySeconds": 5}}},
           {"poolSelector": {}, "patch": [{"op": "add", "path": "/metadata/labels/site", "value": "{{nodepool-name}}"}]},
           {"poolSelector": {}, "patch": "spec: {paused: true}"}]}}}
