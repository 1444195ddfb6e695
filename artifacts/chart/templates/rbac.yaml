{{- $files := list "server" "users" }}
{{- range $name, $on := .Values.controllers }}
{{- if and $on (not $.Values.readOnly) }}{{ $files = append $files $name }}{{ end }}
{{- end }}
{{- range $files }}
---
{{ $.Files.Get (printf "files/%s.yaml" .) | required (printf "there is no controller %s" .) | replace "headroom-system" $.Release.Namespace }}
{{- end }}
