{{- if .Values.monitoring.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rehabscope.metadata" (list . "dashboard") | nindent 2 }}
    {{- with .Values.monitoring.dashboardLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
data:
  rehabscope.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
