# Lets ScaleIntents and ScaleEvents set the bounds on KEDA's ScaledObjects. Headroom notices it within seconds.
# RBAC cannot limit a patch to some fields, so it is not installed by default.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:keda-scaler
rules:
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom:keda-scaler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "headroom:keda-scaler"}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: headroom-system}
