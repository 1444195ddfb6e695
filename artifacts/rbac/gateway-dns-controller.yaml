---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:gateway-dns-controller
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom:gateway-dns-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: headroom:gateway-dns-controller
subjects:
- kind: ServiceAccount
  name: headroom
  namespace: headroom-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom:gateway-dns-controller
  namespace: kube-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - x-raven-proxy-internal-svc
  resources:
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - raven-cfg
  resources:
  - configmaps
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - edge-tunnel-nodes
  resources:
  - configmaps
  verbs:
  - list
  - watch
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom:gateway-dns-controller
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: headroom:gateway-dns-controller
subjects:
- kind: ServiceAccount
  name: headroom
  namespace: headroom-system
