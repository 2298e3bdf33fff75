{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $components := include "rehabscope.components" . | fromJson }}
{{- $grpc := list (dict "port" 50051) }}
{{- $peers := dict }}
{{- range append (keys $components) "test" }}
{{- $_ := set $peers . (dict "podSelector" (dict "matchLabels" (include "rehabscope.selector" (list $ .) | fromYaml))) }}
{{- end }}
{{- $inner := list }}
{{- range omit $components "gateway" | keys | sortAlpha }}
{{- $inner = append $inner (get $peers .) }}
{{- end }}

{{- range $name, $own := $components }}
{{- $callers := list $peers.gateway }}
{{- $egress := list }}
{{- if eq $name "gateway" }}
{{- $callers = $policy.clients }}
{{- $egress = append $policy.egress.dns (dict "to" $inner "ports" $grpc) }}
{{- $egress = concat $egress $policy.egress.database $policy.egress.files $policy.egress.oidc $policy.egress.traces }}
{{- if $.Values.vendors }}
{{- $egress = concat $egress $policy.egress.kubernetesApi }}
{{- end }}
{{- else if and $.Values.monitoring.otlpEndpoint (not $own.vendor) }}
{{- $egress = concat $policy.egress.dns $policy.egress.traces }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "rehabscope.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector: {{ (get $peers $name).podSelector | toJson }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ append $callers $peers.test | toJson }}
      ports: {{ toJson $grpc }}
    {{- with $policy.scrapers }}
    - from: {{ toJson . }}
      ports: [{port: 9464}]
    {{- end }}
  {{- with $egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "rehabscope.metadata" (list . "test") | nindent 2 }}
spec:
  podSelector: {{ toJson $peers.test.podSelector }}
  policyTypes: [Ingress, Egress]
  egress: {{- append $policy.egress.dns (dict "to" (append $inner $peers.gateway) "ports" $grpc) | toYaml | nindent 4 }}
---
{{- /* A vendor that is taken out of the values loses its own policy while its pods still drain. This one stays. */}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "rehabscope.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "rehabscope.selector" (list . "") | nindent 6 }}
  policyTypes: [Ingress, Egress]
{{- end }}
