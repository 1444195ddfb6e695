# The account that Headroom runs as, and all that it needs to serve.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headroom
  namespace: headroom-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:server
rules:
  # Start of what the resources are computed from. hack/update-manifests.sh writes this part.
  - apiGroups:
    - ""
    resources:
    - limitranges
    - namespaces
    - nodes
    - persistentvolumeclaims
    - persistentvolumes
    - pods
    - replicationcontrollers
    - resourcequotas
    verbs:
    - list
    - watch
  - apiGroups:
    - autoscaling
    resources:
    - horizontalpodautoscalers
    verbs:
    - list
    - watch
  - apiGroups:
    - keda.sh
    resources:
    - scaledobjects
    verbs:
    - list
    - watch
  - apiGroups:
    - apps
    resources:
    - daemonsets
    - deployments
    - replicasets
    - statefulsets
    verbs:
    - list
    - watch
  - apiGroups:
    - batch
    resources:
    - jobs
    verbs:
    - list
    - watch
  - apiGroups:
    - policy
    resources:
    - poddisruptionbudgets
    verbs:
    - list
    - watch
  - apiGroups:
    - node.k8s.io
    resources:
    - runtimeclasses
    verbs:
    - list
    - watch
  - apiGroups:
    - scheduling.k8s.io
    resources:
    - priorityclasses
    verbs:
    - list
    - watch
  - apiGroups:
    - admissionregistration.k8s.io
    resources:
    - mutatingadmissionpolicies
    - mutatingadmissionpolicybindings
    - mutatingwebhookconfigurations
    verbs:
    - list
    - watch
  - apiGroups:
    - networking.k8s.io
    resources:
    - servicecidrs
    verbs:
    - list
    - watch
  - apiGroups:
    - crd.projectcalico.org
    resources:
    - blockaffinities
    verbs:
    - list
    - watch
  - apiGroups:
    - cilium.io
    resources:
    - ciliumnodes
    verbs:
    - list
    - watch
  - apiGroups:
    - storage.k8s.io
    resources:
    - csidrivers
    - csinodes
    - csistoragecapacities
    - storageclasses
    - volumeattachments
    verbs:
    - list
    - watch
  - apiGroups:
    - resource.k8s.io
    resources:
    - deviceclasses
    - devicetaintrules
    - resourceclaims
    - resourceclaimtemplates
    - resourceslices
    verbs:
    - list
    - watch
  - apiGroups:
    - karpenter.sh
    resources:
    - nodeclaims
    - nodepools
    verbs:
    - list
    - watch
  - apiGroups:
    - apps.openyurt.io
    resources:
    - nodepools
    verbs:
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    - machinepools
    - machinesets
    verbs:
    - list
    - watch
  # End of what the resources are computed from.
  - apiGroups: [""]
    resources: [nodes, pods, namespaces]
    verbs: [get]
  # To keep caBundle right.
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    resourceNames: [v1alpha1.headroom.dev]
    verbs: [get, update]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [headroom]
    verbs: [get, update]
  # The host's admission rules, which an aggregated server has to enforce itself.
  - apiGroups: [admissionregistration.k8s.io]
    resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
      - mutatingadmissionpolicies
      - mutatingadmissionpolicybindings
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom:hints
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status, kubeadm-config, kube-proxy]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom:storage
  namespace: headroom-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
  # RBAC cannot limit "create" to a name.
  - apiGroups: ["", coordination.k8s.io]
    resources: [secrets, leases]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [headroom-ca]
    verbs: [get, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [headroom]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom:server
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "headroom:server"}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: headroom-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom:auth-delegator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: headroom-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom:auth-reader
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "extension-apiserver-authentication-reader"}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: headroom-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom:hints
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "headroom:hints"}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: headroom-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom:storage
  namespace: headroom-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "headroom:storage"}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: headroom-system}
