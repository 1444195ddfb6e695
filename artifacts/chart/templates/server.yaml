{{- $values := include "headroom.values" . | fromJson }}
{{- $port := include "headroom.port" . }}
{{- $hostNetwork := include "headroom.hostNetwork" . }}
{{- $bootstrap := (.Values.bootstrap).enabled }}
{{- $groups := .Values.nodeGroups | default dict }}
{{- if and $groups.provider (not .Values.cloud.provider) }}
{{- fail "nodeGroups.provider goes beside a cloud: with none, name it in cloud.provider" }}
{{- end }}
{{- $controllers := list "*" }}
{{- range $name, $on := .Values.controllers }}
{{- $default := eq true (get ($.Files.Get "files/controllers.yaml" | fromYaml) $name | default false) }}
{{- if ne $on $default }}{{ $controllers = append $controllers (ternary $name (print "-" $name) $on) }}{{ end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: headroom
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: headroom}
  strategy:
    {{- if $hostNetwork }}
    # A new pod may have no node to go to until an old one gives up the port.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  template:
    metadata:
      labels: {app.kubernetes.io/name: headroom}
      {{- with .Values.podAnnotations }}
      annotations: {{ include "headroom.strings" . }}
      {{- end }}
    spec:
      serviceAccountName: headroom
      {{- with $values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- if $hostNetwork }}
      hostNetwork: true
      {{- /* The cluster's DNS cannot start until Headroom has initialized a node. */}}
      dnsPolicy: {{ if $bootstrap }}Default{{ else }}ClusterFirstWithHostNet{{ end }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - {{ ternary (dict "name" .) . (kindIs "string" .) | toJson }}
        {{- end }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ include "headroom.strings" . }}
      {{- end }}
      {{- with include "headroom.tolerations" . | fromJsonArray }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: headroom}
      {{- with $values.podSecurityContext }}
      securityContext: {{ toJson . }}
      {{- end }}
      containers:
        - name: headroom
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          {{- with .Values.image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}
          args:
            {{- /* A node that is not initialized may have no address, and its pods then have none either. */}}
            - --bind-address={{ if $bootstrap }}0.0.0.0{{ else }}$(POD_IP){{ end }}
            - --namespace=$(POD_NAMESPACE)
            - --shutdown-delay-duration=5s
            - --controllers={{ if not .Values.readOnly }}{{ join "," $controllers }}{{ end }}
            {{- if not (include "headroom.portInArgs" .) }}
            - --secure-port={{ $port }}
            {{- end }}
            {{- if get (.Values.controllers | default dict) "static-pod-set-controller" }}
            - "--static-pod-worker-image={{ .Values.image.repository }}:{{ .Values.image.tag }}"
            - --static-pod-worker-namespace=$(POD_NAMESPACE)-workers
            {{- end }}
            {{- if .Values.tls.secretName }}
            - --tls-cert-file=/tls/tls.crt
            - --tls-private-key-file=/tls/tls.key
            {{- end }}
            {{- with .Values.cloud.provider }}
            - --cloud-provider={{ . }}
            {{- end }}
            {{- if .Values.cloud.secretName }}
            - --cloud-config=/cloud/config.yaml
            {{- end }}
            {{- with $groups.provider }}
            - --node-group-provider={{ . }}
            {{- end }}
            {{- if $groups.secretName }}
            - --node-group-config=/node-groups/config.yaml
            {{- end }}
            {{- range .Values.args }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            {{- with and $bootstrap .Values.bootstrap.apiServer }}
            {{- if not (regexMatch `^([^:/\s]+|\[[0-9a-fA-F:]+\]):[0-9]+$` .) }}
            {{- fail (printf "bootstrap.apiServer is %q: write it as HOST:PORT, such as api.example.com:6443" .) }}
            {{- end }}
            - {name: KUBERNETES_SERVICE_HOST, value: {{ regexReplaceAll ":[0-9]+$" . "" | trimAll "[]" | quote }}}
            - {name: KUBERNETES_SERVICE_PORT, value: {{ regexFind "[0-9]+$" . | quote }}}
            {{- end }}
          ports:
            - {name: https, containerPort: {{ $port }}}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS{{ if $bootstrap }}, host: 127.0.0.1{{ end }}}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /livez, port: https, scheme: HTTPS{{ if $bootstrap }}, host: 127.0.0.1{{ end }}}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          # So that "kubectl headroom doctor" can tell why a container ended.
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with $values.securityContext }}
          securityContext: {{ toJson . }}
          {{- end }}
      {{- $mounts := list }}{{ $volumes := list }}
      {{- $secrets := dict "tls" .Values.tls.secretName "cloud" .Values.cloud.secretName "node-groups" $groups.secretName }}
      {{- range $name := list "tls" "cloud" "node-groups" }}{{ with get $secrets $name }}
      {{- $mounts = append $mounts (dict "name" $name "mountPath" (print "/" $name) "readOnly" true) }}
      {{- $volumes = append $volumes (dict "name" $name "secret" (dict "secretName" .)) }}
      {{- end }}{{ end }}
      {{- if $mounts }}
          volumeMounts: {{ toJson $mounts }}
      volumes: {{ toJson $volumes }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: headroom
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: headroom}
spec:
  selector: {app.kubernetes.io/name: headroom}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: headroom
  namespace: {{ .Release.Namespace | quote }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: headroom}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.headroom.dev
spec:
  group: headroom.dev
  version: v1alpha1
  # Below the 1000 of custom resources, so that "nodepools" still means Karpenter's or OpenYurt's.
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: headroom, namespace: {{ .Release.Namespace | quote }}, port: 443}
  {{- with .Values.tls.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
