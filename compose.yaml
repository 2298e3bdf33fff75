# All four services in one container, with SQLite and the files on a volume. docs/kubernetes.md has the steps.
#   docker compose up --detach            on CPUs
#   docker compose up --detach cuda       on an NVIDIA GPU
name: rehabscope

x-server: &server
  pull_policy: build  # no image is published
  command: [serve]
  environment:
    REHABSCOPE_LISTEN: 0.0.0.0:50051
    REHABSCOPE_PROBE_LISTEN: 127.0.0.1:50061
    REHABSCOPE_TLS_CERT: /run/rehabscope/tls/tls.crt
    REHABSCOPE_TLS_KEY: /run/rehabscope/tls/tls.key
    REHABSCOPE_JOBS: ${REHABSCOPE_JOBS:-1}
  ports:
    # Docker's published ports pass a host's firewall, so other machines are let in only when this is set.
    - ${REHABSCOPE_PUBLISH:-127.0.0.1}:50051:50051
  volumes:
    - data:/var/lib/rehabscope
    - scratch:/tmp  # on disk, since a recording may have 8 GiB
    - type: bind
      source: ${REHABSCOPE_TLS_DIR:?set it to a folder with tls.crt and tls.key that user 10001 can read}
      target: /run/rehabscope/tls
      read_only: true
      bind: {create_host_path: false}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped
  stop_grace_period: 80s
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - |
        import grpc
        from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
        from grpc_health.v1.health_pb2_grpc import HealthStub
        answer = HealthStub(grpc.insecure_channel("127.0.0.1:50061")).Check(HealthCheckRequest(), timeout=5)
        raise SystemExit(answer.status != HealthCheckResponse.SERVING)
    interval: 15s
    timeout: 10s
    start_period: 60s

services:
  cpu:
    <<: *server
    build: {context: ., target: cpu}
  cuda:
    <<: *server
    build: {context: ., target: cuda}
    profiles: [cuda]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  data:
  scratch:
