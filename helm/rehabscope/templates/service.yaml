{{- range $name, $_ := include "rehabscope.components" . | fromJson }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "rehabscope.metadata" (list $ $name) | nindent 2 }}
  {{- if eq $name "gateway" }}
  annotations: {{ toJson $.Values.gateway.service.annotations }}
  {{- end }}
spec:
  {{- if eq $name "gateway" }}
  type: {{ $.Values.gateway.service.type }}
  {{- else }}
  {{- /* The name resolves to every ready pod. Behind one address, all of a gateway's calls would go to one of them. */}}
  clusterIP: None
  {{- end }}
  selector: {{- include "rehabscope.selector" (list $ $name) | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
{{- end }}
