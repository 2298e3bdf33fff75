"""The serving shell: a gRPC server with health, reflection and a graceful stop."""

import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from rehabscope.errors import NotSetUp
from rehabscope.rpc import tls
from rehabscope.rpc.calls import Guard
from rehabscope.rpc.connection import MESSAGE_LIMITS, split_address

GRACE_S = 60.0
LIVENESS = "liveness"
_OPTIONS = (
    *MESSAGE_LIMITS,
    ("grpc.so_reuseport", 0),  # or a second server shares the port without a word
    ("grpc.keepalive_time_ms", 60_000),  # frees the calls of a client that has vanished
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),  # and lets a client check on us likewise
)
# A caller looks a name up again only when a connection ends, and would never find new replicas. Calls run to their end.
_AGEING = (("grpc.max_connection_age_ms", 20_000),)


class Servicer(Protocol):
    def add_to(self, server: grpc.Server) -> str:
        """Register the methods, and return the service's full name."""


class Server:
    """Listens from the moment that it is made. Port 0 picks a free one; `address` says which."""

    def __init__(self, servicers: Sequence[Servicer], address: str, guard: Guard | None = None) -> None:
        """Without a guard that authorises calls, a listener off loopback requires the callers' certificates."""
        guard = guard or Guard()
        host, port, credentials = listener(address, mutual=not guard.authorise)
        options = _OPTIONS if guard.authorise else (*_OPTIONS, *_AGEING)
        self._server = grpc.server(
            ThreadPoolExecutor(2 * guard.most_calls, "rpc"), interceptors=[guard], options=options
        )
        names = [servicer.add_to(self._server) for servicer in servicers]
        self._health = health.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        for name in names:
            self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)
        self.address = _bound(self._server, host, port, credentials, "--listen")
        self._server.start()

    def stop(self, grace_s: float = GRACE_S) -> None:
        """Refuse new calls, and give those under way this long to finish."""
        self._health.enter_graceful_shutdown()
        self._server.stop(grace_s).wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop(0)


class Probe:
    """Health alone, without TLS, which the kubelet cannot speak. It outlives the server, so that a drain is not cut."""

    def __init__(self, address: str) -> None:
        self._server, self._health = (
            grpc.server(ThreadPoolExecutor(2, "probe"), options=_OPTIONS),
            health.HealthServicer(),
        )
        self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        self.address = _bound(self._server, *split_address(address), None, "REHABSCOPE_PROBE_LISTEN")
        self._server.start()

    def drain(self) -> None:
        self._health.set("", health_pb2.HealthCheckResponse.NOT_SERVING)

    def close(self) -> None:
        self._server.stop(0).wait()


def _bound(server: grpc.Server, host: str, port: int, credentials: grpc.ServerCredentials | None, setting: str) -> str:
    place = f"{host}:{port}"
    try:
        return (
            f"{host}:{server.add_secure_port(place, credentials) if credentials else server.add_insecure_port(place)}"
        )
    except RuntimeError as error:
        cause = "it is taken, or the TLS files are no pair" if credentials else "it is taken"
        raise NotSetUp(f"Cannot listen on {place}: {cause}. Choose another with {setting}.") from error


def stop_requests() -> threading.Event:
    """An event that SIGTERM and Ctrl-C set. Call it from the main thread."""
    asked = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: asked.set())
    return asked


def listener(address: str, mutual: bool) -> tuple[str, int, grpc.ServerCredentials | None]:
    """The host, the port and the TLS credentials, which only a listener on loopback may lack."""
    host, port = split_address(address)
    host = "127.0.0.1" if host == "localhost" else host
    return host, port, tls.server_credentials(tls.is_loopback(host), mutual)
