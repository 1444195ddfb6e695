---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:gateway-pickup-controller
rules:
- apiGroups:
  - raven.openyurt.io
  resources:
  - gateways
  verbs:
  - list
  - watch
- apiGroups:
  - raven.openyurt.io
  resources:
  - gateways/status
  verbs:
  - patch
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
  name: headroom:gateway-pickup-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: headroom:gateway-pickup-controller
subjects:
- kind: ServiceAccount
  name: headroom
  namespace: headroom-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom:gateway-pickup-controller
  namespace: kube-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - raven-cfg
  resources:
  - configmaps
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom:gateway-pickup-controller
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: headroom:gateway-pickup-controller
subjects:
- kind: ServiceAccount
  name: headroom
  namespace: headroom-system
