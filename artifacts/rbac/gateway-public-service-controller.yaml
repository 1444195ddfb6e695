---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:gateway-public-service-controller
rules:
- apiGroups:
  - raven.openyurt.io
  resources:
  - gateways
  verbs:
  - list
  - watch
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
  name: headroom:gateway-public-service-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: headroom:gateway-public-service-controller
subjects:
- kind: ServiceAccount
  name: headroom
  namespace: headroom-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom:gateway-public-service-controller
  namespace: kube-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - raven-cfg
  - raven-agent-config
  resources:
  - configmaps
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - endpoints
  verbs:
  - list
  - watch
  - create
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom:gateway-public-service-controller
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: headroom:gateway-public-service-controller
subjects:
- kind: ServiceAccount
  name: headroom
  namespace: headroom-system
