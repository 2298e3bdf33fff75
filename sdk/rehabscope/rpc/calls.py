"""What surrounds each call that a server answers: admission, its deadline, progress, errors and telemetry."""

import logging
import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

import grpc
import prometheus_client as prometheus
from opentelemetry.trace import SpanKind, StatusCode

from rehabscope.errors import Busy, RehabscopeError, TimedOut
from rehabscope.rpc.context import IF_IDLE, LONGEST_CALL_S, REQUEST_ID, current_call, passed_on
from rehabscope.rpc.status import ACCEPTED, to_status
from rehabscope.services import OnProgress
from rehabscope.telemetry import logs, traces
from rehabscope.v1 import Progress

MOST_CALLS = 16
SECONDS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)

_CALLS = prometheus.Counter("rehabscope_calls", "Calls that have ended.", ["method", "code"])
_LATENCY = prometheus.Histogram("rehabscope_call_seconds", "How long calls took.", ["method"], buckets=SECONDS)
_UNDER_WAY = prometheus.Gauge("rehabscope_calls_under_way", "Calls that have begun and not ended.", ["method"])

_log = logging.getLogger(__name__)


def watched[Result, Response](
    work: Callable[[OnProgress], Result], context: grpc.ServicerContext, respond: Callable[[Progress], Response]
) -> Generator[Response, None, Result]:
    """Yield a response for each step of the work, and return its result. The work stops when the call does."""
    steps: queue.SimpleQueue[Progress | None] = queue.SimpleQueue()

    def on_progress(progress: Progress) -> None:
        if not context.is_active():
            raise TimedOut("The call was cancelled, or ran past its deadline.")
        steps.put(progress)

    with ThreadPoolExecutor(1) as worker:
        result = worker.submit(copy_context().run, work, on_progress)
        result.add_done_callback(lambda _: steps.put(None))
        yield from map(respond, iter(steps.get, None))
        return result.result()


class Guard(grpc.ServerInterceptor):
    """Wraps the methods of our own services. Health and reflection are always answered."""

    def __init__(
        self,
        most_calls: int = MOST_CALLS,
        longest_s: float = LONGEST_CALL_S,
        authorise: Callable[[str, grpc.ServicerContext], None] | None = None,
    ) -> None:
        """`authorise` is given each call's method before anything else, and raises to refuse it."""
        self.most_calls, self.authorise = most_calls, authorise
        self._longest_s, self._under_way, self._lock = longest_s, Counter[str](), threading.Lock()

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        handler, method = continuation(handler_call_details), handler_call_details.method
        if handler is None or not method.startswith("/rehabscope."):
            return handler
        kind = "_".join("stream" if s else "unary" for s in (handler.request_streaming, handler.response_streaming))
        behaviour = getattr(handler, kind)

        def answer(request: Any, context: grpc.ServicerContext) -> Any:
            with self._admitted(method, context), self._guarded(method, context):
                return behaviour(request, context)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._admitted(method, context), self._guarded(method, context):
                yield from behaviour(request, context)

        return handler._replace(**{kind: stream if handler.response_streaming else answer})

    @contextmanager
    def _admitted(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        with self._lock:
            full = self._under_way.total() >= self.most_calls
            passed_over = self._under_way[method] and IF_IDLE in dict(context.invocation_metadata())
            self._under_way[method] += not (full or passed_over)
        if full:
            _CALLS.labels(_short(method), grpc.StatusCode.RESOURCE_EXHAUSTED.name).inc()
        if full or passed_over:
            context.abort_with_status(to_status(Busy("The service is busy. Try again shortly.")))
        overdue = threading.Timer(self._longest_s, context.cancel)
        overdue.daemon = True
        overdue.start()
        try:
            yield
        finally:
            overdue.cancel()
            with self._lock:
                self._under_way[method] -= 1

    @contextmanager
    def _guarded(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        current_call.set(context)
        with _observed(_short(method), context):
            try:
                if self.authorise:
                    self.authorise(method, context)
                context.send_initial_metadata(((ACCEPTED, "1"), (REQUEST_ID, dict(passed_on.get())[REQUEST_ID])))
                yield
            except RehabscopeError as error:
                context.abort_with_status(to_status(error))
            except Exception as error:
                if context.is_active():  # or else the caller has gone, and reading their stream raised
                    _log.error("%s failed with %s", method, logs.without_text(error))
                fault = RehabscopeError("The service met a fault of its own. See its log.")
                context.abort_with_status(to_status(fault))
            finally:
                current_call.set(None)


@contextmanager
def _observed(method: str, context: Any) -> Iterator[None]:
    started = time.monotonic()
    with (
        traces.span(method, dict(context.invocation_metadata()), SpanKind.SERVER) as span,
        _UNDER_WAY.labels(method).track_inprogress(),
    ):
        try:
            yield
        finally:
            code = (context.code() or grpc.StatusCode.OK if context.is_active() else grpc.StatusCode.CANCELLED).name
            seconds = time.monotonic() - started
            _CALLS.labels(method, code).inc()
            _LATENCY.labels(method).observe(seconds)
            span.set_attributes({"rpc.system.name": "grpc", "rpc.method": method, "rpc.response.status_code": code})
            if code in ("INTERNAL", "UNAVAILABLE", "DEADLINE_EXCEEDED"):
                span.set_status(StatusCode.ERROR)
            fields = {"method": method, "code": code, "seconds": round(seconds, 4)}
            _log.info("%s: %s", method, code, extra={"fields": fields})


def _short(method: str) -> str:
    """Such as PoseService/Track."""
    return method.rpartition(".")[2]
