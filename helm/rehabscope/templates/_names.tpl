{{- define "rehabscope.fullname" -}}
{{ ternary .Release.Name (printf "%s-rehabscope" .Release.Name) (contains "rehabscope" .Release.Name) }}
{{- end }}

{{- /* These take (list $ COMPONENT), where the component may be empty. */}}

{{- define "rehabscope.selector" -}}
app.kubernetes.io/name: rehabscope
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "rehabscope.labels" -}}
{{ include "rehabscope.selector" . }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- if hasPrefix "vendor-" (last .) }}
rehabscope/vendor: {{ trimPrefix "vendor-" (last .) | quote }}
{{- end }}
{{- end }}

{{- define "rehabscope.name" -}}
{{ include "rehabscope.fullname" (first .) }}{{ with last . }}-{{ . }}{{ end }}
{{- end }}

{{- define "rehabscope.metadata" -}}
name: {{ include "rehabscope.name" . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "rehabscope.labels" . | nindent 2 }}
{{- end }}

{{- define "rehabscope.host" -}}
{{ include "rehabscope.name" . }}.{{ (first .).Release.Namespace }}.svc
{{- end }}

{{- /* The names in a component's certificate, as a JSON list. */}}
{{- define "rehabscope.certified" -}}
{{- $names := list (include "rehabscope.host" .) }}
{{- if eq (last .) "gateway" }}
{{- $names = concat $names (first .).Values.gateway.hostnames }}
{{- end }}
{{- toJson $names }}
{{- end }}

{{- define "rehabscope.tlsSecret" -}}
{{- $tls := (first .).Values.tls }}
{{- ternary (get $tls.secrets (last .)) (printf "%s-tls" (include "rehabscope.name" .)) (eq $tls.source "secrets") }}
{{- end }}
