{{- $values := include "headroom.values" . | fromJson }}
{{- $critical := has $values.priorityClassName (list "system-cluster-critical" "system-node-critical") }}
{{- /* In kube-system the quota would count the cluster's own pods, and GKE has one there already. */}}
{{- if and $critical ($values.resourceQuota).enabled (ne .Release.Namespace "kube-system") }}
apiVersion: v1
kind: ResourceQuota
metadata:
  name: headroom
  namespace: {{ .Release.Namespace | quote }}
spec:
  hard:
    # Twice the replicas and two more: a rollout adds a pod, and those that it ends count until they are gone.
    pods: {{ $values.replicas | default 1 | int | mul 2 | add 2 | quote }}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ $values.priorityClassName }}]}
{{- end }}
