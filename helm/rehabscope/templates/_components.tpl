{{- /*
Every service and vendor as JSON, by component: its own values over the defaults, and
  vendor        its name, or empty
  serves        what `rehabscope serve` is given
  image         the whole reference
  onGpu
  mostReplicas
*/}}
{{- define "rehabscope.components" -}}
{{- $entries := pick .Values "gateway" "pose" "signal" "scoring" }}
{{- range $name, $entry := .Values.vendors }}
{{- $_ := set $entries (printf "vendor-%s" $name) $entry }}
{{- end }}
{{- $all := dict }}
{{- range $name, $entry := $entries }}
{{- $own := mustMergeOverwrite (deepCopy $.Values.defaults) (deepCopy $entry) }}
{{- $_ := set $own "onGpu" (and (eq $name "pose") $.Values.pose.gpu.enabled) }}
{{- $_ = set $own "mostReplicas" (ternary $own.replicas $own.autoscaling.maxReplicas (eq $own.autoscaling.metric "none")) }}
{{- if hasPrefix "vendor-" $name }}
{{- /* The site's own variables, volumes and annotations may bring secrets. */}}
{{- $_ = set $own "podAnnotations" ($entry.podAnnotations | default dict) }}
{{- $_ = set $own "env" ($entry.env | default dict) }}
{{- $_ = set $own "volumes" dict }}
{{- $_ = merge $own (dict "vendor" (trimPrefix "vendor-" $name) "serves" "scoring") }}
{{- else }}
{{- $tag := $.Values.image.tag | default $.Chart.AppVersion }}
{{- if $own.onGpu }}
{{- $tag = $own.gpu.imageTag | default (printf "%s-cuda" $tag) }}
{{- end }}
{{- $_ = merge $own (dict "vendor" "" "serves" $name "image" (printf "%s:%s" $.Values.image.repository $tag)) }}
{{- end }}
{{- $_ = set $all $name $own }}
{{- end }}
{{- toJson $all }}
{{- end }}

{{- /* Not empty when the gateway keeps records or files on a volume of its own. */}}
{{- define "rehabscope.embedded" -}}
{{ if not (and .Values.database.existingSecret .Values.files.url) }}yes{{ end }}
{{- end }}
