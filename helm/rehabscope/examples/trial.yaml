# One replica of each service on CPUs, SQLite on a volume, and certificates that Helm makes. It needs no operator.
image:
  repository: rehabscope
  pullPolicy: Never  # load it into the nodes, as with `kind load docker-image rehabscope:0.2.0`
tls:
  source: generated
gateway:
  hostnames: [localhost]  # for kubectl port-forward
persistence:
  size: 10Gi
