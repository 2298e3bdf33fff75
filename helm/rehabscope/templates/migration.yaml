{{- /* An SQLite file is on the gateway's own volume, and the gateway migrates it when it starts. */}}
{{- if .Values.database.existingSecret }}
{{- $own := (include "rehabscope.components" . | fromJson).gateway }}
{{- $it := list . "migrate" }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "rehabscope.metadata" $it | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "rehabscope.labels" $it | nindent 8 }}
    spec:
      {{- include "rehabscope.pod" (list . $own) | nindent 6 }}
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: migrate
          {{- include "rehabscope.container" (list . $own) | nindent 10 }}
          command: [rehabscope, migrate]
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            {{- include "rehabscope.databaseVariable" . | nindent 12 }}
            {{- include "rehabscope.variables" $own.env | nindent 12 }}
          volumeMounts: {{- include "rehabscope.mounts" $own | nindent 12 }}
      volumes: {{- include "rehabscope.volumes" $own | nindent 8 }}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
---
{{- /* A hook too, since it must be there before the release's own policies are. */}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "rehabscope.metadata" $it | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  podSelector:
    matchLabels: {{- include "rehabscope.selector" $it | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress: {{ concat .egress.dns .egress.database | toJson }}
{{- end }}
{{- end }}
{{- end }}
