{{- /* Each of these values is absent after "helm upgrade --reuse-values" from an earlier chart. */}}
{{- $namespace := .Release.Namespace | quote }}
{{- if (.Values.serviceMonitor).enabled }}
---
# Prometheus scrapes as this account, which may do nothing else. Its own token is never sent.
apiVersion: v1
kind: ServiceAccount
metadata: {name: headroom-metrics, namespace: {{ $namespace }}}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: headroom-metrics
  namespace: {{ $namespace }}
  annotations: {kubernetes.io/service-account.name: headroom-metrics}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "headroom:metrics"}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "headroom:metrics"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "headroom:metrics"}
subjects:
  - {kind: ServiceAccount, name: headroom-metrics, namespace: {{ $namespace }}}
{{- with .Values.tls.caBundle }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: headroom-metrics, namespace: {{ $namespace }}}
data:
  ca.crt: {{ quote . }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: headroom
  namespace: {{ $namespace }}
  labels: {{ include "headroom.strings" .Values.serviceMonitor.labels }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: headroom}
  endpoints:
    - port: https
      scheme: https
      {{- with .Values.serviceMonitor.interval }}
      interval: {{ quote . }}
      {{- end }}
      # Else the label namespace of headroom_intent_replicas_short would become exported_namespace.
      honorLabels: true
      authorization:
        credentials: {name: headroom-metrics, key: token}
      tlsConfig:
        {{- if .Values.tls.caBundle }}
        serverName: headroom.{{ .Release.Namespace }}.svc
        ca:
          configMap: {name: headroom-metrics, key: ca.crt}
        {{- else }}
        # Headroom makes its own authority once it runs, and renews it.
        insecureSkipVerify: true
        {{- end }}
{{- end }}
{{- if (.Values.prometheusRule).enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: headroom
  namespace: {{ $namespace }}
  labels: {{ include "headroom.strings" .Values.prometheusRule.labels }}
spec:
  {{- .Files.Get "files/monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if (.Values.dashboard).enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: headroom-dashboard
  namespace: {{ $namespace }}
  labels: {{ include "headroom.strings" (.Values.dashboard.labels | default (dict "grafana_dashboard" "1")) }}
data:
  headroom.json: |
    {{- .Files.Get "files/monitoring/dashboard.json" | nindent 4 }}
{{- end }}
