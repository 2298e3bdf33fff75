{{- range $name, $own := include "rehabscope.components" . | fromJson }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "rehabscope.metadata" (list $ $name) | nindent 2 }}
  {{- with $own.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
automountServiceAccountToken: false
{{- end }}
