{{- /* An upgrade keeps the certificates, unless one is gone or its names have changed. Then all are new. */}}
{{- if eq .Values.tls.source "generated" }}
{{- $services := list "gateway" "pose" "signal" "scoring" }}
{{- $kept := dict }}
{{- range $services }}
{{- $old := lookup "v1" "Secret" $.Release.Namespace (include "rehabscope.tlsSecret" (list $ .)) }}
{{- if eq (dig "metadata" "annotations" "rehabscope/names" "" $old) (include "rehabscope.certified" (list $ .)) }}
{{- $_ := set $kept . $old.data }}
{{- end }}
{{- end }}
{{- if lt (len $kept) (len $services) }}
{{- $authority := genCA (include "rehabscope.name" (list . "authority")) 365 }}
{{- range $services }}
{{- $new := genSignedCert (include "rehabscope.name" (list $ .)) nil (include "rehabscope.certified" (list $ .) | fromJsonArray) 365 $authority }}
{{- $_ := set $kept . (dict "tls.crt" (b64enc $new.Cert) "tls.key" (b64enc $new.Key) "ca.crt" (b64enc $authority.Cert)) }}
{{- end }}
{{- end }}
{{- range $services }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ include "rehabscope.tlsSecret" (list $ .) }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "rehabscope.labels" (list $ .) | nindent 4 }}
  annotations:
    rehabscope/names: {{ include "rehabscope.certified" (list $ .) | quote }}
data: {{- get $kept . | toYaml | nindent 2 }}
{{- end }}
{{- end }}
