{{- /* It takes a map of plain values. A whole number that Helm holds as a float is not written as 1e+06. */}}
{{- define "rehabscope.variables" -}}
{{- range $name, $value := . }}
- {name: {{ quote $name }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}}
{{- end }}
{{- end }}

{{- define "rehabscope.tlsVariables" -}}
REHABSCOPE_TLS_CERT: /run/rehabscope/tls/tls.crt
REHABSCOPE_TLS_KEY: /run/rehabscope/tls/tls.key
REHABSCOPE_TLS_CA: /run/rehabscope/tls/ca.crt
{{- end }}

{{- define "rehabscope.databaseVariable" -}}
{{- with .Values.database.existingSecret }}
- name: REHABSCOPE_DATABASE_URL
  valueFrom:
    secretKeyRef: {name: {{ quote . }}, key: {{ quote $.Values.database.key }}}
{{- end }}
{{- end }}

{{- /* The plain variables that the chart sets, as a map. It takes (list $ VALUES-OF-A-COMPONENT). */}}
{{- define "rehabscope.settings" -}}
{{- $root := first . }}
{{- $own := last . -}}
REHABSCOPE_LISTEN: 0.0.0.0:50051
REHABSCOPE_PROBE_LISTEN: 0.0.0.0:50061
REHABSCOPE_METRICS_LISTEN: 0.0.0.0:9464
REHABSCOPE_DRAIN_S: {{ int $own.drainSeconds }}
REHABSCOPE_DEVICE: {{ ternary "cuda" "cpu" $own.onGpu }}
{{ include "rehabscope.tlsVariables" . }}
{{- if not $own.vendor }}
{{- with $root.Values.monitoring.otlpEndpoint }}
OTEL_EXPORTER_OTLP_ENDPOINT: {{ quote . }}
{{- end }}
{{- if $own.models }}
REHABSCOPE_MODELS_DIR: /models
{{- end }}
{{- end }}
{{- if eq $own.serves "gateway" }}
{{ include "rehabscope.gatewaySettings" $root }}
{{- end }}
{{- end }}

{{- define "rehabscope.gatewaySettings" -}}
REHABSCOPE_DATA_DIR: /var/lib/rehabscope
REHABSCOPE_FIRST_KEY: false
REHABSCOPE_JOBS: {{ int .Values.gateway.jobs }}
{{- range list "pose" "signal" "scoring" }}
REHABSCOPE_{{ upper . }}_ADDRESS: {{ include "rehabscope.host" (list $ .) }}:50051
{{- end }}
{{- with .Values.files }}
{{- if .url }}
REHABSCOPE_FILES_URL: {{ quote .url }}
AWS_ALLOW_HTTP: {{ .allowHttp }}
{{- with .endpoint }}
AWS_ENDPOINT: {{ quote . }}
{{- end }}
{{- with .region }}
AWS_REGION: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}
{{- range $name, $value := .Values.gateway.oidc }}
{{- with $value }}
REHABSCOPE_OIDC_{{ snakecase $name | upper }}: {{ quote . }}
{{- end }}
{{- end }}
{{- with .Values.vendors }}
{{- $models := list }}
{{- range . }}
{{- $models = concat $models .models }}
{{- end }}
REHABSCOPE_VENDOR_NAMESPACE: {{ quote $.Release.Namespace }}
REHABSCOPE_VENDOR_SELECTOR: app.kubernetes.io/instance={{ $.Release.Name }},rehabscope/vendor
REHABSCOPE_VENDOR_MODELS: {{ join "," $models | quote }}
REHABSCOPE_VENDOR_TIMEOUT_S: {{ $.Values.vendorTimeoutSeconds }}
{{- end }}
{{- end }}
