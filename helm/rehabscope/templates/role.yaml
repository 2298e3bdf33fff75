{{- if .Values.vendors }}
{{- $gateway := list . "gateway" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "rehabscope.metadata" $gateway | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [services], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "rehabscope.metadata" $gateway | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "rehabscope.name" $gateway }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "rehabscope.name" $gateway }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}
