{{/*
headroom.values gives the values as JSON. "helm upgrade --reuse-values" from chart 0.1.0 loads that chart's
defaults in place of ours, so those that it lacks are repeated here. Otherwise a missing key was set to null, and stays out.
*/}}
{{- define "headroom.values" }}
{{- $values := .Values | toJson | fromJson }}
{{- if not $values.defaultsVersion }}
{{- $values = mergeOverwrite (include "headroom.defaultsSince1" . | fromYaml) $values }}
{{- end }}
{{- toJson $values }}
{{- end }}

{{- define "headroom.defaultsSince1" }}
priorityClassName: system-cluster-critical
resourceQuota: {enabled: true}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* headroom.hostNetwork gives "true" if the pods are on the host's network, or nothing. */}}
{{- define "headroom.hostNetwork" }}
{{- if or .Values.hostNetwork (.Values.bootstrap).enabled }}true{{ end }}
{{- end }}

{{/* headroom.tolerations gives the pods' tolerations as JSON. Those of bootstrap let a pod be placed, and keep none on a node that has died. */}}
{{- define "headroom.tolerations" }}
{{- $tolerations := .Values.tolerations | default list }}
{{- if (.Values.bootstrap).enabled }}
{{- range list "node.cloudprovider.kubernetes.io/uninitialized" "node.kubernetes.io/not-ready" "node.kubernetes.io/network-unavailable" "node-role.kubernetes.io/control-plane" }}
{{- $tolerations = append $tolerations (dict "key" . "operator" "Exists" "effect" "NoSchedule") }}
{{- end }}
{{- end }}
{{- toJson $tolerations }}
{{- end }}

{{/* headroom.portInArgs gives the value of the last --secure-port in args, or nothing. */}}
{{- define "headroom.portInArgs" }}
{{- $port := "" }}{{ $previous := "" }}
{{- range $arg := .Values.args | default list | toStrings }}
{{- if regexMatch "^--secure[-_]port=" $arg }}{{ $port = regexReplaceAll "^[^=]*=" $arg "" }}{{ end }}
{{- if regexMatch "^--secure[-_]port$" $previous }}{{ $port = $arg }}{{ end }}
{{- $previous = $arg }}
{{- end }}
{{- $port }}
{{- end }}

{{/* headroom.port gives the port that the server listens on, and that the probes and the Service use. */}}
{{- define "headroom.port" }}
{{- $inArgs := include "headroom.portInArgs" . }}
{{- $port := .Values.containerPort | default $inArgs | default (ternary 8443 10250 (not (empty (include "headroom.hostNetwork" .)))) | toString }}
{{- if and $inArgs (ne $inArgs $port) }}
{{- fail (printf "containerPort is %s, but args holds --secure-port=%s: take the flag out of args" $port $inArgs) }}
{{- end }}
{{- if or (not (regexMatch "^[1-9][0-9]{0,4}$" $port)) (gt (atoi $port) 65535) }}
{{- fail (printf "containerPort, or --secure-port in args, is %q: it must be a number from 1 to 65535" $port) }}
{{- end }}
{{- if and (include "headroom.hostNetwork" .) (eq $port "10250") }}
{{- fail "with hostNetwork, port 10250 is the kubelet's: set containerPort to a port that is free on the nodes, such as 8443" }}
{{- end }}
{{- $port }}
{{- end }}

{{/* headroom.strings gives a map as JSON with each value a string, since --set makes numbers and booleans of some. */}}
{{- define "headroom.strings" }}
{{- $strings := dict }}
{{- range $key, $value := . }}
{{- if not (kindIs "invalid" $value) }}{{ $_ := set $strings $key (ternary $value (toJson $value) (kindIs "string" $value)) }}{{ end }}
{{- end }}
{{- toJson $strings }}
{{- end }}
