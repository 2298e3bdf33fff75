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
_OPTIONS = (
    *MESSAGE_LIMITS,
    ("grpc.so_reuseport", 0),  # or a second server shares the port without a word
    ("grpc.keepalive_time_ms", 60_000),  # frees the calls of a client that has vanished
)


class Servicer(Protocol):
    def add_to(self, server: grpc.Server) -> str:
        """Register the methods, and return the service's full name."""


class Server:
    """Listens from the moment that it is made. Port 0 picks a free one; `address` says which."""

    def __init__(self, servicers: Sequence[Servicer], address: str, guard: Guard | None = None) -> None:
        """Without a guard that authorises calls, a listener off loopback requires the callers' certificates."""
        guard = guard or Guard()
        host, port, credentials = listener(address, mutual=not guard.authorise)
        self._server = grpc.server(
            ThreadPoolExecutor(2 * guard.most_calls, "rpc"), interceptors=[guard], options=_OPTIONS
        )
        names = [servicer.add_to(self._server) for servicer in servicers]
        self._health = health.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        for name in names:
            self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)
        try:
            place = f"{host}:{port}"
            port = (
                self._server.add_secure_port(place, credentials)
                if credentials
                else self._server.add_insecure_port(place)
            )
            self.address = f"{host}:{port}"
        except RuntimeError as error:
            raise NotSetUp(f"Cannot listen on {address}: it is taken. Choose another with --listen.") from error
        self._server.start()

    def stop(self, grace_s: float = GRACE_S) -> None:
        """Refuse new calls, and give those under way this long to finish."""
        self._health.enter_graceful_shutdown()
        self._server.stop(grace_s).wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop(0)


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
