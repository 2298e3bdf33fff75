{{- /* Values that are each valid, and wrong together. It renders nothing, and gives every reason at once. */}}
{{- $v := .Values }}
{{- $components := include "rehabscope.components" . | fromJson }}
{{- $gateways := int $components.gateway.mostReplicas }}
{{- $faults := list }}

{{- if not $v.image.repository }}
{{- $faults = append $faults "No image is published. Build the Dockerfile, push it, and set image.repository." }}
{{- end }}
{{- if and $v.pose.gpu.enabled (contains "@" $v.image.tag) (not $v.pose.gpu.imageTag) }}
{{- $faults = append $faults "The digest in image.tag is not the CUDA image's. Set pose.gpu.imageTag." }}
{{- end }}

{{- /* Stores */}}
{{- if and (gt $gateways 1) (not $v.database.existingSecret) }}
{{- $faults = append $faults "Several gateways cannot share SQLite. Set database.existingSecret, or run one gateway." }}
{{- end }}
{{- if and (gt $gateways 1) (not $v.files.url) }}
{{- $faults = append $faults "Several gateways cannot share a folder of files. Set files.url, or run one gateway." }}
{{- end }}
{{- if and $v.files.url (not (or $v.files.existingSecret $v.gateway.serviceAccountAnnotations)) }}
{{- $faults = append $faults "S3 needs credentials. Set files.existingSecret, or gateway.serviceAccountAnnotations for a workload identity." }}
{{- end }}
{{- if and (not $v.files.url) (or $v.files.existingSecret $v.files.endpoint) }}
{{- $faults = append $faults "Without files.url the files would stay on the gateway's volume. Set it to s3://BUCKET/PREFIX." }}
{{- end }}
{{- if and (hasPrefix "http://" $v.files.endpoint) (not $v.files.allowHttp) }}
{{- $faults = append $faults "files.endpoint would carry recordings unencrypted. Use https, or set files.allowHttp." }}
{{- end }}
{{- with $v.gateway.oidc }}
{{- if and (or .issuer .audience .jwksUrl .tenantClaim) (not (and .issuer .audience .jwksUrl)) }}
{{- $faults = append $faults "gateway.oidc needs all of issuer, audience and jwksUrl." }}
{{- end }}
{{- end }}

{{- /* Each service and vendor */}}
{{- $stores := list "REHABSCOPE_DATABASE_URL" "REHABSCOPE_FILES_URL" "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
{{- range $name, $own := $components }}
{{- $key := ternary (printf "vendors.%s" $own.vendor) $name (ne $own.vendor "") }}
{{- $scaling := $own.autoscaling }}
{{- if gt (len (include "rehabscope.name" (list $ $name))) 54 }}
{{- /* KEDA puts keda-hpa- before it, and the whole may have 63. */}}
{{- $faults = append $faults (printf "The name %s has more than 54 characters. Shorten the release's name." (include "rehabscope.name" (list $ $name))) }}
{{- end }}
{{- if and (ne $scaling.metric "none") (gt (int $scaling.minReplicas) (int $scaling.maxReplicas)) }}
{{- $faults = append $faults (printf "%s.autoscaling.minReplicas is above maxReplicas." $key) }}
{{- end }}
{{- if and (eq $scaling.metric "cpu") (not (dig "requests" "cpu" "" $own.resources)) }}
{{- $faults = append $faults (printf "Scaling on CPU needs %s.resources.requests.cpu." $key) }}
{{- end }}
{{- if and (eq $scaling.metric "queue") (not $v.keda.prometheusAddress) }}
{{- $faults = append $faults "Scaling on the queue needs keda.prometheusAddress." }}
{{- end }}
{{- $atOnce := mul $gateways $v.gateway.jobs }}
{{- if and (eq $scaling.metric "queue") (ne $name "gateway") $atOnce (gt (int $scaling.maxReplicas) (int $atOnce)) }}
{{- $faults = append $faults (printf "%s would scale to %d replicas, but the gateways run only %d jobs at once. Raise gateway.jobs." $key (int $scaling.maxReplicas) $atOnce) }}
{{- end }}
{{- range concat $stores (include "rehabscope.settings" (list $ $own) | fromYaml | keys | sortAlpha) }}
{{- if hasKey $own.env . }}
{{- $faults = append $faults (printf "The chart sets %s from its own values. Take it out of env." .) }}
{{- end }}
{{- end }}
{{- if and (eq $v.tls.source "secrets") (not (get $v.tls.secrets $name)) }}
{{- $faults = append $faults (printf "tls.source is secrets, so set tls.secrets.%s." $name) }}
{{- end }}
{{- if $own.vendor }}
{{- range $own.models }}
{{- if not (hasPrefix (printf "%s." $own.vendor) .) }}
{{- $faults = append $faults (printf "%s.models has %s, but a vendor's models start with its name: %s.NAME." $key . $own.vendor) }}
{{- end }}
{{- end }}
{{- if and (eq $v.tls.source "secrets") (has (get $v.tls.secrets $name) (omit $v.tls.secrets $name | values)) }}
{{- $faults = append $faults (printf "The vendor %s would hold another service's key. Give it a Secret of its own." $own.vendor) }}
{{- end }}
{{- end }}
{{- end }}

{{- if and $v.tls.secrets (ne $v.tls.source "secrets") }}
{{- $faults = append $faults "tls.secrets would not be used. Set tls.source to secrets." }}
{{- end }}
{{- if and $v.vendors (eq $v.tls.source "generated") }}
{{- $faults = append $faults "Helm's own certificates also serve as a client's, so a vendor could call the other services. Set tls.source to certManager or secrets." }}
{{- end }}
{{- if and $v.vendors (not $v.networkPolicy.enabled) }}
{{- $faults = append $faults "Without NetworkPolicies a vendor could send patients' data anywhere. Set networkPolicy.enabled." }}
{{- end }}

{{- /* The way in */}}
{{- if and $v.ingress.enabled (not (and $v.ingress.host $v.ingress.tlsSecret)) }}
{{- $faults = append $faults "An Ingress needs ingress.host and ingress.tlsSecret, or keys and recordings would travel unencrypted." }}
{{- end }}
{{- if and $v.grpcRoute.enabled (not (and $v.grpcRoute.parentRefs $v.grpcRoute.caConfigMap)) }}
{{- $faults = append $faults "A GRPCRoute needs grpcRoute.parentRefs, and grpcRoute.caConfigMap to check the gateway's certificate." }}
{{- end }}

{{- /* What the policies would cut off */}}
{{- if $v.networkPolicy.enabled }}
{{- range list
  (list "egress.database" $v.database.existingSecret $v.networkPolicy.egress.database "the gateway from PostgreSQL")
  (list "egress.files" $v.files.url $v.networkPolicy.egress.files "the gateway from S3")
  (list "egress.oidc" $v.gateway.oidc.issuer $v.networkPolicy.egress.oidc "the gateway from the OIDC provider's keys")
  (list "egress.kubernetesApi" $v.vendors $v.networkPolicy.egress.kubernetesApi "the gateway from finding the vendors")
  (list "egress.traces" $v.monitoring.otlpEndpoint $v.networkPolicy.egress.traces "the traces from their collector")
  (list "scrapers" (or $v.monitoring.podMonitor $v.keda.prometheusAddress) $v.networkPolicy.scrapers "Prometheus from the metrics")
  (list "clients" (or $v.ingress.enabled $v.grpcRoute.enabled (ne $v.gateway.service.type "ClusterIP")) $v.networkPolicy.clients "every caller from the gateway")
}}
{{- if and (index . 1) (not (index . 2)) }}
{{- $faults = append $faults (printf "The NetworkPolicies would keep %s. Set networkPolicy.%s." (last .) (first .)) }}
{{- end }}
{{- end }}
{{- end }}

{{- with $faults }}
{{- fail (printf "\n- %s" (uniq . | join "\n- ")) }}
{{- end }}
