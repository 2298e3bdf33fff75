{{- range $name, $own := include "rehabscope.components" . | fromJson }}
{{- if gt (int $own.mostReplicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "rehabscope.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "rehabscope.selector" (list $ $name) | nindent 6 }}
{{- end }}
{{- end }}
