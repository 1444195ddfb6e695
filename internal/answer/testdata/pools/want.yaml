- name: counts
  want:
    'nodepools/general {.status.nodes.total} {.status.nodes.ready} {.status.nodes.unschedulable} {.status.nodes.spot} {.status.free.cpu}': "2 2 1 1 4"
    'nodepools/Core_1 {.status.nodes.total} {.status.nodes.ready} {.status.nodes.unschedulable} {.status.nodes.spot} {.status.free.cpu}': "1 0 0  0"
    'nodepools/_unassigned {.status.requested.cpu} {.status.free.cpu} {.status.requested.pods}': "1 3 1"
    'nodepools/Core_1 size': ".. NoAutoscaler"
    'nodepools/general size': ".. KarpenterPoolNotFound"
- name: the operator's own label
  flags: ["--pool-label=team"]
  want:
    'nodepools/blue {.status.source.platform} {.status.source.key}': "Custom team"
    'nodepools/_unassigned size': "<none>"
- name: Cluster Autoscaler's YAML
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "nodeGroups: [{name: eks-Core_1-4ec4d1f0-7a2b-91c3-05de-6f708192a3b4, health: {minSize: 0, maxSize: 9, cloudProviderTarget: 1}}]"}
  want:
    'nodepools/Core_1 size': "0..9 ClusterAutoscaler"
- name: Cluster Autoscaler's text
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "Cluster-autoscaler status at 2026-01-02 03:04:05.5 +0000 UTC:\nNodeGroups:\n  Name: eks-Core_1-4ec4d1f0-7a2b-91c3-05de-6f708192a3b4\n  Health: Healthy (ready=1 cloudProviderTarget=3 (minSize=2, maxSize=7))\n"}
  want:
    'nodepools/Core_1 size': "2..7 ClusterAutoscaler"
- name: a broken status
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{broken"}
  want:
    'nodepools/Core_1 size': ".. UnreadableStatus"
- name: Karpenter's limit
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {nodes: "12"}}
  want:
    'nodepools/general size': "0..12 Karpenter"
