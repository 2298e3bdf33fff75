{{- /* What every pod has. These take (list $ VALUES-OF-A-COMPONENT). */}}

{{- define "rehabscope.pod" -}}
{{- $root := first . }}
{{- $own := last . }}
{{- $gpu := ternary $own.gpu dict $own.onGpu }}
{{- /* Links would be variables that start with REHABSCOPE_, as the settings do. */ -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  fsGroupChangePolicy: OnRootMismatch
  {{- range $name, $id := $root.Values.podSecurity }}
  {{- with $id }}
  {{ $name }}: {{ int64 . }}
  {{- end }}
  {{- end }}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with merge dict ($gpu.nodeSelector | default dict) $own.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with concat $own.tolerations ($gpu.tolerations | default list) }}
tolerations: {{ toJson . }}
{{- end }}
{{- with $gpu.runtimeClassName }}
runtimeClassName: {{ quote . }}
{{- end }}
{{- with $own.affinity }}
affinity: {{ toJson . }}
{{- end }}
{{- with $own.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- end }}

{{- define "rehabscope.container" -}}
{{- $own := last . }}
{{- $resources := deepCopy $own.resources }}
{{- if $own.onGpu }}
{{- /* A process uses one GPU, so more GPUs means more replicas. */}}
{{- $_ := set $resources "limits" (set ($resources.limits | default dict) $own.gpu.resource 1) }}
{{- end -}}
image: {{ quote $own.image }}
imagePullPolicy: {{ (first .).Values.image.pullPolicy }}
resources: {{ toJson $resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- /* The operator's own volumes and models as JSON: {path in the container: source}. It takes a component's values. */}}
{{- define "rehabscope.mounted" -}}
{{- $mounted := deepCopy .volumes }}
{{- if not .vendor }}
{{- range $folder, $source := .models }}
{{- $_ := set $mounted (printf "/models/%s" $folder) $source }}
{{- end }}
{{- end }}
{{- toJson $mounted }}
{{- end }}

{{- /* A claim that is listed twice in one pod is never mounted, so volumes are named for their source. */}}
{{- define "rehabscope.volumeName" -}}
own-{{ omit . "subPath" | toJson | sha256sum | trunc 10 }}
{{- end }}

{{- define "rehabscope.mounts" -}}
- {name: scratch, mountPath: /tmp}
{{- range $path, $source := include "rehabscope.mounted" . | fromJson }}
- name: {{ include "rehabscope.volumeName" $source }}
  mountPath: {{ quote $path }}
  readOnly: true
  {{- with $source.subPath }}
  subPath: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "rehabscope.volumes" -}}
- {name: scratch, emptyDir: {sizeLimit: {{ quote .scratchSize }}}}
{{- $sources := dict }}
{{- range include "rehabscope.mounted" . | fromJson }}
{{- $_ := set $sources (include "rehabscope.volumeName" .) (omit . "subPath") }}
{{- end }}
{{- range $name, $source := $sources }}
- {{ set $source "name" $name | toJson }}
{{- end }}
{{- end }}
