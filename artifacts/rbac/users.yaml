# What the built-in view, edit and admin roles gain. As ever, a RoleBinding grants
# only the namespaced resources; the others take a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [headroom.dev]
    resources: [nodepools, ipamallocations, ipamranges, scaleintents]
    verbs: [get, list, watch]
---
# Whoever may edit a HorizontalPodAutoscaler may override it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [headroom.dev]
    resources: [scaleintents]
    verbs: [create, update, patch, delete, deletecollection]
