{{- $files := list "server" "users" }}
{{- range $name, $on := .Values.controllers }}
{{- if and $on (not $.Values.readOnly) }}{{ $files = append $files $name }}{{ end }}
{{- end }}
{{- if and .Values.cloud.provider (not .Values.readOnly) }}
{{- if not (hasKey .Values.controllers "cloud-node-lifecycle-controller") }}{{ $files = append $files "cloud-node-lifecycle-controller" }}{{ end }}
{{- if has .Values.cloud.provider (list "clusterapi" "simulated") }}{{ $files = append $files (print .Values.cloud.provider "-provider") }}{{ end }}
{{- end }}
{{- range $files }}
---
{{ $.Files.Get (printf "files/%s.yaml" .) | required (printf "there is no controller %s" .) | replace "headroom-system" $.Release.Namespace }}
{{- end }}
