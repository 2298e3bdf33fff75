{{- if eq .Values.tls.source "certManager" }}
{{- $issuer := .Values.tls.issuerRef }}
{{- if not $issuer }}
{{- $authority := include "rehabscope.name" (list . "authority") }}
{{- $issuer = dict "kind" "Issuer" "name" $authority }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "rehabscope.metadata" (list . "self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "rehabscope.metadata" (list . "authority") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $authority }}
  secretName: {{ $authority }}
  duration: 87600h
  {{- /* With the same key, what it signed before a renewal is still trusted after it. */}}
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ include "rehabscope.name" (list . "self-signed") }}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "rehabscope.metadata" (list . "authority") | nindent 2 }}
spec:
  ca: {secretName: {{ $authority }}}
{{- end }}
{{- range $name, $_ := include "rehabscope.components" . | fromJson }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "rehabscope.metadata" (list $ $name) | nindent 2 }}
spec:
  secretName: {{ include "rehabscope.tlsSecret" (list $ $name) }}
  commonName: {{ include "rehabscope.name" (list $ $name) }}
  dnsNames: {{ include "rehabscope.certified" (list $ $name) }}
  {{- /* Only the gateway's opens the other services. */}}
  usages: [digital signature, server auth{{ if eq $name "gateway" }}, client auth{{ end }}]
  duration: 2160h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ toJson $issuer }}
{{- end }}
{{- end }}
