"""What `helm test` runs, with the gateway's certificate and an argument COMPONENT=HOST for each service."""

import socket
import sys
from pathlib import Path

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

TLS = Path("/run/rehabscope/tls")


def fault(host: str, *identity: bytes) -> str:
    """Why the service does not answer a caller with this key and certificate. Empty if it does."""
    credentials = grpc.ssl_channel_credentials((TLS / "ca.crt").read_bytes(), *identity)
    with grpc.secure_channel(f"{host}:50051", credentials, [("grpc.enable_http_proxy", 0)]) as channel:
        try:
            answer = HealthStub(channel).Check(HealthCheckRequest(), timeout=20, wait_for_ready=bool(identity))
        except grpc.RpcError as error:
            return str(error.details())
    return "" if answer.status == HealthCheckResponse.SERVING else "it is stopping"


def reaches(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=3).close()
    except OSError:
        return False
    return True


hosts, failures = dict(argument.split("=") for argument in sys.argv[1:]), []
for component, host in hosts.items():
    if cause := fault(host, (TLS / "tls.key").read_bytes(), (TLS / "tls.crt").read_bytes()):
        failures.append(f"{component} does not answer over TLS: {cause}")
    elif component != "gateway" and not fault(host):
        failures.append(f"{component} answers a caller that has no certificate.")
    else:
        print(f"{component} answers over {'TLS' if component == 'gateway' else 'mutual TLS only'}.")
if "pose" in hosts and reaches(hosts["pose"], 50061):
    print("Warning: this pod reached a port that no policy opens. NetworkPolicies are off, or are not enforced here.")
sys.exit("\n".join(failures) or 0)
