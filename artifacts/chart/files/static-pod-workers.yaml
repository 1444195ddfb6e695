# For static-pod-set-controller: a namespace whose pods may mount a node's directory, and the right to make them.
# Whoever may create a pod there is root on every node.
apiVersion: v1
kind: Namespace
metadata:
  name: headroom-system-workers
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom:static-pod-workers
  namespace: headroom-system-workers
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom:static-pod-workers
  namespace: headroom-system-workers
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "headroom:static-pod-workers"}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: headroom-system}
