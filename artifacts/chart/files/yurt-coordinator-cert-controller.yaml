---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:yurt-coordinator-cert-controller
rules:
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - coordinator-ca
  resources:
  - secrets
  verbs:
  - list
  - watch
  - get
  - update
- apiGroups:
  - ""
  resourceNames:
  - coordinator-tls
  - coordinator-kubeconfig
  resources:
  - secrets
  verbs:
  - list
  - watch
  - get
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom:yurt-coordinator-cert-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: headroom:yurt-coordinator-cert-controller
subjects:
- kind: ServiceAccount
  name: headroom
  namespace: headroom-system
