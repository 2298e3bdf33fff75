{{- /* Every gateway reports the whole site's jobs, so they are not added up over pods. */}}
{{- $series := printf "rehabscope_jobs{namespace=%q,pod=~\"%s-.*\"}" .Release.Namespace (include "rehabscope.name" (list . "gateway")) }}
{{- range $name, $own := include "rehabscope.components" . | fromJson }}
{{- if eq $own.autoscaling.metric "queue" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "rehabscope.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ include "rehabscope.name" (list $ $name) }}}
  minReplicaCount: {{ int $own.autoscaling.minReplicas }}
  maxReplicaCount: {{ int $own.autoscaling.maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ quote $.Values.keda.prometheusAddress }}
        query: {{ $.Values.keda.query | default (printf "sum(max by (state) (%s))" $series) | quote }}
        threshold: {{ int $own.autoscaling.jobsPerReplica | quote }}
        {{- /* A lost scrape is an error, and not an empty queue. */}}
        ignoreNullValues: "false"
        {{- with $.Values.keda.authModes }}
        authModes: {{ quote . }}
        {{- end }}
      {{- with $.Values.keda.authenticationRef }}
      authenticationRef: {{ toJson . }}
      {{- end }}
{{- end }}
{{- end }}
