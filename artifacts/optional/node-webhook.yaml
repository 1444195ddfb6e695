# Gives a node its pool's labels, annotations and taints as it joins. It fails open.
# If you use node-record-policy.yaml, apply this release's first: an older one would refuse the nodes that the webhook marks.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom:node-webhook
rules:
  # To keep caBundle right.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [headroom]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom:node-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "headroom:node-webhook"}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: headroom-system}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: headroom
webhooks:
  - name: node.headroom.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    # On a second call, it would take its own record for one that the kubelet sent.
    reinvocationPolicy: Never
    clientConfig:
      service: {namespace: headroom-system, name: headroom, path: /webhooks/node, port: 443}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes]
        operations: [CREATE]
