apiVersion: headroom.dev/v1alpha1
kind: NodePool
metadata: {name: {{ .Values.pool }}}
spec:
  maxSize: {{ .Values.max }}
  labels: {tier: {{ .Values.tier }}}
---
apiVersion: headroom.dev/v1alpha1
kind: IPAMRange
metadata: {name: {{ .Release.Namespace }}}
spec:
  ipv4: {cidr: 10.77.0.0/16}
  pools: [{{ .Values.pool }}]
---
apiVersion: headroom.dev/v1alpha1
kind: ScaleIntent
metadata: {name: {{ .Release.Name }}-bounds}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: {{ .Values.max }}
---
apiVersion: headroom.dev/v1alpha1
kind: ScaleEvent
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {}
  end: "2100-01-01T00:00:00Z"
  minReplicas: {{ quote .Values.factor }}
{{- if .Values.ownHPA }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 10
{{- end }}
