{{- range $name, $own := include "rehabscope.components" . | fromJson }}
{{- $it := list $ $name }}
{{- $gateway := eq $name "gateway" }}
{{- $embedded := and $gateway (include "rehabscope.embedded" $) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rehabscope.metadata" $it | nindent 2 }}
  {{- with $own.models }}
  annotations:
    rehabscope/models: "{{ if $own.vendor }}{{ join "," . }}{{ else }}{{ keys . | sortAlpha | join "," }}{{ end }}"
  {{- end }}
spec:
  {{- if eq $own.autoscaling.metric "none" }}
  replicas: {{ int $own.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "rehabscope.selector" $it | nindent 6 }}
  {{- if $embedded }}
  strategy: {type: Recreate}
  {{- else if $own.onGpu }}
  {{- /* With every GPU taken, one more pod would wait for ever. */}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  {{- else }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  {{- end }}
  template:
    metadata:
      labels: {{- include "rehabscope.labels" $it | nindent 8 }}
      {{- with $own.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      {{- include "rehabscope.pod" (list $ $own) | nindent 6 }}
      serviceAccountName: {{ include "rehabscope.name" $it }}
      automountServiceAccountToken: {{ and $gateway (not (empty $.Values.vendors)) }}
      terminationGracePeriodSeconds: {{ add $own.drainSeconds 20 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "rehabscope.selector" $it | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $own.serves }}
          {{- include "rehabscope.container" (list $ $own) | nindent 10 }}
          command: [rehabscope, serve, {{ $own.serves }}]
          terminationMessagePolicy: FallbackToLogsOnError
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: probe, containerPort: 50061}
            - {name: metrics, containerPort: 9464}
          env:
            {{- include "rehabscope.variables" (include "rehabscope.settings" (list $ $own) | fromYaml) | nindent 12 }}
            {{- include "rehabscope.variables" $own.env | nindent 12 }}
            {{- if $gateway }}
            {{- include "rehabscope.databaseVariable" $ | nindent 12 }}
            {{- with $secret := $.Values.files.existingSecret }}
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - {name: {{ . }}, valueFrom: {secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}}}
            {{- end }}
            {{- end }}
            {{- end }}
          startupProbe:
            grpc: {port: 50061, service: liveness}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div $own.startupSeconds 2 }}
          readinessProbe:
            grpc: {port: 50061}
            periodSeconds: 5
            timeoutSeconds: 4
          livenessProbe:
            grpc: {port: 50061, service: liveness}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          lifecycle:
            {{- /* It answers until the Service has dropped it. */}}
            preStop: {sleep: {seconds: 5}}
          volumeMounts:
            {{- include "rehabscope.mounts" $own | nindent 12 }}
            - {name: tls, mountPath: /run/rehabscope/tls, readOnly: true}
            {{- if $gateway }}
            - {name: data, mountPath: /var/lib/rehabscope}
            {{- end }}
      volumes:
        {{- include "rehabscope.volumes" $own | nindent 8 }}
        - name: tls
          secret: {secretName: {{ include "rehabscope.tlsSecret" $it | quote }}, defaultMode: 288}  # 0440
        {{- if $embedded }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ $.Values.persistence.existingClaim | default (include "rehabscope.name" $it) | quote }}
        {{- else if $gateway }}
        - {name: data, emptyDir: {sizeLimit: 64Mi}}
        {{- end }}
{{- end }}
