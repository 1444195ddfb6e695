# What --cloud-provider=simulated needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:simulated-provider
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom:simulated-provider
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "headroom:simulated-provider"}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: headroom-system}
