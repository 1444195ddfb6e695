# What --cloud-provider=clusterapi needs in the management cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:clusterapi-provider
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinepools, machinesets]
    verbs: [list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments/scale, machinepools/scale]
    verbs: [patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [list, watch, patch]
  # To grow from zero. Each infrastructure provider has kinds of its own; this may be narrowed to their machine templates.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom:clusterapi-provider
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "headroom:clusterapi-provider"}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: headroom-system}
