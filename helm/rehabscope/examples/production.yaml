# PostgreSQL, S3, pose on GPUs, one vendor, cert-manager, KEDA, the Prometheus operator and the Gateway API.
# Every name and address is an example.
image:
  repository: registry.example.org/rehabscope

defaults:
  replicas: 2

gateway:
  jobs: 8
pose:
  resources:
    requests: {cpu: "4", memory: 4Gi}  # video is decoded on the CPU
    limits: {memory: 8Gi}
  gpu:
    enabled: true
    runtimeClassName: nvidia
    nodeSelector: {nvidia.com/gpu.present: "true"}
  autoscaling: {metric: queue, minReplicas: 1, maxReplicas: 4, jobsPerReplica: 4}
signal:
  autoscaling: {metric: cpu, minReplicas: 2, maxReplicas: 6}
scoring:
  models:
    knee-clinic:
      persistentVolumeClaim: {claimName: trained-models}
      subPath: knee-clinic

vendors:
  acme:
    image: registry.example.org/acme/scoring:1.4.0
    models: [acme.balance]

database:
  existingSecret: rehabscope-database
files:
  url: s3://rehabscope/records
  endpoint: https://s3.example.org
  existingSecret: rehabscope-files

grpcRoute:
  enabled: true
  parentRefs: [{name: hospital, namespace: edge, sectionName: https}]
  hostnames: [rehabscope.example.org]
  caConfigMap: rehabscope-authority

keda:
  prometheusAddress: http://prometheus-operated.monitoring.svc:9090
monitoring:
  otlpEndpoint: http://collector.monitoring.svc:4317
  podMonitor: true
  alerts: true
  dashboard: true

networkPolicy:
  clients:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: edge}}
  scrapers:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  egress:
    database:
      - to: [{ipBlock: {cidr: 192.0.2.10/32}}]
        ports: [{port: 5432}]
    files:
      - to: [{ipBlock: {cidr: 192.0.2.20/32}}]
        ports: [{port: 443}]
    kubernetesApi:  # from `kubectl get endpointslice kubernetes --namespace default`
      - to: [{ipBlock: {cidr: 192.0.2.1/32}}]
        ports: [{port: 6443}]
    traces:
      - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
        ports: [{port: 4317}]
