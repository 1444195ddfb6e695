{{- /* files/controllers.yaml says whether each controller is on by default. hack/update-manifests.sh writes it. */}}
{{- $controllers := .Files.Get "files/controllers.yaml" | fromYaml }}
{{- /* Without a provider this one has nothing to do. */}}
{{- if not .Values.cloud.provider }}{{ $_ := set $controllers "cloud-node-lifecycle-controller" false }}{{ end }}
{{- range $name, $on := .Values.controllers }}{{ $_ := set $controllers $name $on }}{{ end }}
{{- $files := list "server" "users" }}
{{- if not .Values.readOnly }}
{{- range $name, $on := $controllers }}
{{- if $on }}{{ $files = append $files $name }}{{ end }}
{{- end }}
{{- if (.Values.keda).enabled }}{{ $files = append $files "keda-scaler" }}{{ end }}
{{- if get $controllers "static-pod-set-controller" }}{{ $files = append $files "static-pod-workers" }}{{ end }}
{{- range list .Values.cloud.provider (.Values.nodeGroups).provider | compact | uniq }}
{{- if $.Files.Get (printf "files/%s-provider.yaml" .) }}{{ $files = append $files (print . "-provider") }}{{ end }}
{{- end }}
{{- end }}
{{- range $files }}
---
{{ $.Files.Get (printf "files/%s.yaml" .) | required (printf "there is no controller %s" .) | replace "headroom-system" $.Release.Namespace }}
{{- end }}
