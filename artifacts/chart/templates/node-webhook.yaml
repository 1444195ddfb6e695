{{- if and (.Values.nodeWebhook).enabled (not .Values.readOnly) }}
{{- with lookup "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" "" "headroom-node-record" }}
{{- if not (contains (printf "serviceAccount('%s'," $.Release.Namespace) (toJson .spec.matchConditions)) }}
{{- fail (printf "the policy headroom-node-record would refuse the nodes that nodeWebhook marks: first apply this release's artifacts/optional/node-record-policy.yaml, with the namespace %s in it" $.Release.Namespace) }}
{{- end }}
{{- end }}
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
  - {kind: ServiceAccount, name: headroom, namespace: {{ .Release.Namespace | quote }}}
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
      service: {namespace: {{ .Release.Namespace | quote }}, name: headroom, path: /webhooks/node, port: 443}
      {{- with .Values.tls.caBundle }}
      caBundle: {{ b64enc . }}
      {{- end }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes]
        operations: [CREATE]
{{- end }}
