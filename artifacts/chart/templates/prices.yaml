{{- with .Values.prices }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: headroom-prices
  namespace: {{ $.Release.Namespace | quote }}
data:
  prices.csv: {{ quote . }}
{{- end }}
