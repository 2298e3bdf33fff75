# docs/kubernetes.md explains these, and examples/ has values for a trial and for production.

image:
  repository: ""  # no image is published: build the Dockerfile and push it
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []  # names

# What the four services and every vendor have, unless their own entry sets the same key.
# A vendor does not inherit env, volumes or podAnnotations.
defaults:
  replicas: 1
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 2Gi}
  autoscaling:
    # none, cpu, or queue, which needs KEDA and keda.prometheusAddress. It takes the place of replicas.
    metric: none
    minReplicas: 1
    maxReplicas: 4
    cpuPercent: 70
    jobsPerReplica: 2  # queued and running
  drainSeconds: 60  # how long a stopping pod's work may go on
  startupSeconds: 300  # how long loading the models may take
  scratchSize: 1Gi  # of /tmp
  env: {}
  volumes: {}  # path in the container: a configMap, secret, persistentVolumeClaim or csi source, mounted read-only
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

gateway:
  jobs: 2  # assessments that one gateway runs at once
  hostnames: []  # more names for its certificate
  service:
    type: ClusterIP
    annotations: {}
  serviceAccountAnnotations: {}  # for a cloud's workload identity
  oidc:
    issuer: ""
    audience: ""
    jwksUrl: ""
    tenantClaim: ""
  scratchSize: 20Gi  # a recording may have 8 GiB

pose:
  resources:
    requests: {cpu: "1", memory: 1Gi}
  scratchSize: 20Gi
  gpu:
    enabled: false
    imageTag: ""  # image.tag with -cuda after it
    resource: nvidia.com/gpu
    runtimeClassName: ""
    nodeSelector: {}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

signal: {}

scoring:
  # The clinic's own trained models. Folder name: a source as in defaults.volumes, with an optional subPath.
  models: {}

# Name: {image, models}, and any key of defaults but volumes. The models that are listed receive patients' movements.
vendors: {}
vendorTimeoutSeconds: 30

# PostgreSQL. Without it there is one gateway, with SQLite on the persistent volume.
database:
  existingSecret: ""
  key: url  # postgresql://USER:PASSWORD@HOST/NAME

# S3. Without it there is one gateway, with a folder on the persistent volume.
files:
  url: ""  # s3://BUCKET/PREFIX
  existingSecret: ""  # with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
  endpoint: ""
  region: ""
  allowHttp: false

# Used unless both of the above are set. Uninstalling leaves it.
persistence:
  existingClaim: ""
  storageClass: ""
  size: 50Gi

tls:
  # certManager; secrets, which are your own; or generated, which Helm makes once, for a trial.
  source: certManager
  issuerRef: {}  # of an authority that signs nothing else. Without it the chart has cert-manager make one.
  secrets: {}  # gateway, pose, signal, scoring and vendor-NAME: a Secret with tls.crt, tls.key and ca.crt

# All that is not listed here is denied, apart from the gateway's calls to the other services.
networkPolicy:
  enabled: true
  clients: []  # peers that may call the gateway
  scrapers: []  # peers that may read the metrics
  egress:  # lists of egress rules
    dns:
      - to:
          - namespaceSelector:
              matchLabels: {kubernetes.io/metadata.name: kube-system}
            podSelector:
              matchLabels: {k8s-app: kube-dns}
        ports:
          - {port: 53, protocol: UDP}
          - {port: 53, protocol: TCP}
    database: []
    files: []
    oidc: []
    kubernetesApi: []  # where the gateway finds vendors
    traces: []

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}  # one must tell the controller that the back end speaks gRPC over TLS

grpcRoute:
  enabled: false
  parentRefs: []
  hostnames: []
  caConfigMap: ""  # with the services' ca.crt, by which the proxy checks the gateway

keda:
  prometheusAddress: ""
  query: ""  # this release's queued and running jobs, selected by the labels namespace and pod
  authenticationRef: {}
  authModes: ""

monitoring:
  otlpEndpoint: ""  # such as https://collector.example.org:4317
  labels: {}  # by which Prometheus selects the PodMonitor and the PrometheusRule
  podMonitor: false
  alerts: false
  dashboard: false
  dashboardLabels: {grafana_dashboard: "1"}

# On OpenShift, set the three ids to null.
podSecurity:
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
