{{- $components := include "rehabscope.components" . | fromJson }}
{{- $it := list . "test" }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "rehabscope.metadata" $it | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "rehabscope.pod" (list . $components.gateway) | nindent 2 }}
  restartPolicy: Never
  automountServiceAccountToken: false
  containers:
    - name: test
      {{- include "rehabscope.container" (list . $components.gateway) | nindent 6 }}
      terminationMessagePolicy: FallbackToLogsOnError
      command:
        - python
        - -c
        - {{ .Files.Get "tests/connections.py" | toJson }}
      args:
        {{- range $name, $own := $components }}
        {{- if $own.mostReplicas }}
        - {{ $name }}={{ include "rehabscope.host" (list $ $name) }}
        {{- end }}
        {{- end }}
      volumeMounts:
        - {name: tls, mountPath: /run/rehabscope/tls, readOnly: true}
  volumes:
    - name: tls
      secret: {secretName: {{ include "rehabscope.tlsSecret" (list . "gateway") | quote }}, defaultMode: 288}  # 0440
