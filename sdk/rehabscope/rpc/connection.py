"""The caller's side of a service: one channel, deadlines, and our errors in place of gRPC's."""

import re
import threading
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self, cast

import grpc

from rehabscope.errors import BadRequest
from rehabscope.rpc import tls
from rehabscope.rpc.context import LONGEST_CALL_S, current_call, passed_on
from rehabscope.rpc.status import from_status

MESSAGE_LIMITS = (("grpc.max_receive_message_length", 64 * 2**20),)  # an hour's repetitions pass the usual 4 MiB
_OPTIONS = (
    *MESSAGE_LIMITS,
    ("grpc.enable_http_proxy", 0),  # or $https_proxy would be sent the patient's video
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.max_reconnect_backoff_ms", 2000),  # the default of two minutes outlasts a restart
    ("grpc.dns_min_time_between_resolutions_ms", 2000),  # and that of 30 s outlasts a rolling upgrade
)
_LOOKUP_S = 10.0


def split_address(address: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:.]+\]):([0-9]{1,5})", address)) or int(match[2]) >= 2**16:
        raise BadRequest(f"The address {address!r} is not of the form HOST:PORT, such as 127.0.0.1:50051.")
    return match[1], int(match[2])


class Connection[Stub]:
    _stub_kind: ClassVar[Any]
    _options: ClassVar[tuple[tuple[str, int], ...]] = ()

    def __init__(self, service: str, address: str, timeout_s: float = LONGEST_CALL_S, key: str = "") -> None:
        """Calls are spread over all that a name resolves to, or over a list of IPv4 addresses with commas between."""
        hosts = [split_address(each)[0] for each in address.split(",")]
        self._target = f"ipv4:{address}" if hosts[1:] else f"dns:///{address}"
        self._loopback, self._files = all(map(tls.is_loopback, hosts)), tls.Files()
        self._service, self._timeout_s = f"The {service} at {address}", timeout_s
        self._key = (("authorization", f"Bearer {key}"),) if key else ()
        self._open()

    @property
    def _stub(self) -> Stub:
        if self._files.renewed():  # calls under way keep the old channel until they end
            self._open()
        return self._opened

    @property
    def _metadata(self) -> tuple[tuple[str, str], ...]:
        return (*self._key, *passed_on.get())

    def _open(self) -> None:
        credentials, options = tls.channel_credentials(self._loopback, self._files), (*_OPTIONS, *self._options)
        self._channel = (
            grpc.secure_channel(self._target, credentials, options)
            if credentials
            else grpc.insecure_channel(self._target, options)
        )
        self._opened: Stub = self._stub_kind(self._channel)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _look_up[R](self, method: Callable[..., R], request: Any) -> R:
        """A call with a small request and an answer that takes no work."""
        try:
            return method(request, timeout=min(_LOOKUP_S, self._time_left()), metadata=self._metadata)
        except grpc.RpcError as error:
            raise from_status(cast(grpc.Call, error), self._service) from None

    def _ask[R](self, method: Callable[..., R], requests: Any) -> R:
        try:
            return method(requests, timeout=self._time_left(), metadata=self._metadata)
        except grpc.RpcError as error:
            raise from_status(cast(grpc.Call, error), self._service) from None

    def _listen[R](self, method: grpc.UnaryStreamMultiCallable[Any, R], request: Any) -> Iterator[R]:
        call = method(request, timeout=self._time_left(), metadata=self._metadata)
        try:
            yield from call
        except grpc.RpcError as error:
            raise from_status(cast(grpc.Call, error), self._service) from None
        finally:
            call.cancel()

    def _stream[R](
        self,
        method: grpc.StreamStreamMultiCallable[Any, R],
        requests: Iterator[Any],
        *headers: tuple[str, str],
    ) -> Iterator[R]:
        faults: list[Exception] = []

        def sending() -> Iterator[Any]:  # gRPC would log the fault, and raise another
            try:
                yield from requests
            except Exception as error:
                faults.append(error)
                started.wait()
                call.cancel()

        started = threading.Event()
        call = method(sending(), timeout=self._time_left(), metadata=(*self._metadata, *headers))
        started.set()
        if parent := current_call.get():
            parent.add_callback(cast(Callable[[], None], call.cancel))
        try:
            yield from call
        except grpc.RpcError as error:
            raise (faults[0] if faults else from_status(cast(grpc.Call, error), self._service)) from None
        finally:
            call.cancel()

    def _time_left(self) -> float:
        parent = current_call.get()
        return min(self._timeout_s, parent.time_remaining()) if parent else self._timeout_s
