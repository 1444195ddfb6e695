# Format 1, as it is since there are StaticPodSets. Every later release must read it whole.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: staticpodset-5e0bc9174432c20c0c452c367f9c7cc4
  namespace: headroom-system
  labels: {headroom.dev/record: staticpodset}
data:
  format: "1"
  key: /vip
  value: |
    {"user": "admin", "object": {"metadata": {"name": "vip", "uid": "1", "generation": 1, "creationTimestamp": "2026-11-01T00:00:00Z"},
       "spec": {"staticPodManifest": "kube-vip.yaml", "nodeSelector": {"matchLabels": {"site": "a"}}, "minReadySeconds": 0, "progressDeadlineSeconds": 60,
         "upgradeStrategy": {"type": "AdvancedRollingUpdate", "maxUnavailable": "25%"},
         "template": {"metadata": {"name": "kube-vip", "namespace": "kube-system", "labels": {"app": "vip"}},
           "spec": {"hostNetwork": true, "containers": [{"name": "vip", "image": "example.com/vip:2", "resources": {"requests": {"cpu": "100m"}}}]}}}}}
