{{- with .Values.grpcRoute }}
{{- if .enabled }}
{{- $gateway := list $ "gateway" }}
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {{- include "rehabscope.metadata" $gateway | nindent 2 }}
spec:
  parentRefs: {{ toJson .parentRefs }}
  {{- with .hostnames }}
  hostnames: {{ toJson . }}
  {{- end }}
  rules:
    - backendRefs:
        - {name: {{ include "rehabscope.name" $gateway }}, port: 50051}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {{- include "rehabscope.metadata" $gateway | nindent 2 }}
spec:
  targetRefs:
    - {group: "", kind: Service, name: {{ include "rehabscope.name" $gateway }}}
  validation:
    hostname: {{ include "rehabscope.host" $gateway }}
    caCertificateRefs:
      - {group: "", kind: ConfigMap, name: {{ quote .caConfigMap }}}
{{- end }}
{{- end }}
