{{- $controllers := list "*" }}
{{- range $name, $on := .Values.controllers }}
{{- $default := has $name (list "scale-intent-controller" "node-pool-controller" "cloud-node-lifecycle-controller") }}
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
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: headroom}
    spec:
      serviceAccountName: headroom
      priorityClassName: system-cluster-critical
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: headroom}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: headroom
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          args:
            - --bind-address=$(POD_IP)
            - --namespace=$(POD_NAMESPACE)
            - --shutdown-delay-duration=5s
            - --controllers={{ if not .Values.readOnly }}{{ join "," $controllers }}{{ end }}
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
            {{- range .Values.args }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /livez, port: https, scheme: HTTPS}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- $mounts := list }}{{ $volumes := list }}
      {{- range $name := list "tls" "cloud" }}{{ with (get $.Values $name).secretName }}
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
