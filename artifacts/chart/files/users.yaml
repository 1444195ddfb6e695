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
    resources: [nodepools, ipamallocations, ipamranges, scaleintents, scaleevents, poolsets]
    verbs: [get, list, watch]
  # A review stores nothing.
  - apiGroups: [headroom.dev]
    resources: [fitreviews]
    verbs: [create]
---
# Whoever may edit a HorizontalPodAutoscaler may override it. A PoolSet also takes the rights to the kinds that it copies.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [headroom.dev]
    resources: [scaleintents, scaleevents, poolsets]
    verbs: [create, update, patch, delete, deletecollection]
---
# For those who run the nodes. It is part of no built-in role: pools and ranges
# affect every namespace, and nodepools/nodes names pods in all of them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:pool-admin
rules:
  - apiGroups: [headroom.dev]
    resources: [nodepools, ipamranges]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [headroom.dev]
    resources: [nodepools/nodes]
    verbs: [get]
  - apiGroups: [headroom.dev]
    resources: [nodepools/scale]
    verbs: [get, update, patch]
  - apiGroups: [headroom.dev]
    resources: [ipamallocations]
    verbs: [get, list, watch]
  - apiGroups: [headroom.dev]
    resources: [capacityreviews]
    verbs: [create]
---
# For those who plan capacity and change nothing. It is part of no built-in role:
# a CapacityReview names workloads and pods in every namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:planner
rules:
  - apiGroups: [headroom.dev]
    resources: [nodepools, ipamallocations, ipamranges, scaleintents, scaleevents, poolsets]
    verbs: [get, list, watch]
  - apiGroups: [headroom.dev]
    resources: [nodepools/nodes]
    verbs: [get]
  - apiGroups: [headroom.dev]
    resources: [capacityreviews, fitreviews]
    verbs: [create]
---
# For cluster administrators only: whoever may write a StaticPodSet is root on the nodes.
# No other role reads them, since a static pod's template is where its secrets are.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:static-pod-admin
rules:
  - apiGroups: [headroom.dev]
    resources: [staticpodsets]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
