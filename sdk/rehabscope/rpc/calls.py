"""What surrounds each call that a server answers: admission, its deadline, progress and errors."""

import logging
import queue
import threading
import traceback
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import grpc

from rehabscope.errors import Busy, RehabscopeError, TimedOut
from rehabscope.rpc.status import ACCEPTED, to_status
from rehabscope.services import OnProgress
from rehabscope.v1 import Progress

MOST_CALLS = 16
LONGEST_CALL_S = 4 * 3600.0  # for callers who set no deadline: the longest recording, every frame, on one slow core

current_call: ContextVar[grpc.ServicerContext | None] = ContextVar("current_call", default=None)
"""The call on whose behalf this thread works. Calls that it makes inherit that one's deadline and cancellation."""

_log = logging.getLogger(__name__)
_Result = TypeVar("_Result")
_Response = TypeVar("_Response")


def watched(
    work: Callable[[OnProgress], _Result], context: grpc.ServicerContext, respond: Callable[[Progress], _Response]
) -> Generator[_Response, None, _Result]:
    """Yield a response for each step of the work, and return its result. The work stops when the call does."""
    steps: queue.SimpleQueue[Progress | None] = queue.SimpleQueue()

    def on_progress(progress: Progress) -> None:
        if not context.is_active():
            raise TimedOut("The call was cancelled, or ran past its deadline.")
        steps.put(progress)

    with ThreadPoolExecutor(1, initializer=current_call.set, initargs=(context,)) as worker:
        result = worker.submit(work, on_progress)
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
        self._places, self._longest_s = threading.Semaphore(most_calls), longest_s

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        handler, method = continuation(handler_call_details), handler_call_details.method
        if handler is None or not method.startswith("/rehabscope."):
            return handler
        kind = "_".join("stream" if s else "unary" for s in (handler.request_streaming, handler.response_streaming))
        behaviour = getattr(handler, kind)

        def answer(request: Any, context: grpc.ServicerContext) -> Any:
            with self._guarded(method, context):
                return behaviour(request, context)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._guarded(method, context):
                yield from behaviour(request, context)

        return handler._replace(**{kind: stream if handler.response_streaming else answer})

    @contextmanager
    def _guarded(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            context.abort_with_status(to_status(Busy("The service is busy. Try again shortly.")))
        overdue = threading.Timer(self._longest_s, context.cancel)
        overdue.daemon = True
        overdue.start()
        current_call.set(context)
        try:
            if self.authorise:
                self.authorise(method, context)
            context.send_initial_metadata(((ACCEPTED, "1"),))
            yield
        except RehabscopeError as error:
            context.abort_with_status(to_status(error))
        except Exception as error:
            if context.is_active():  # or else the caller has gone, and reading their stream raised
                # An exception's text may quote a patient's data, so only its kind and place are logged.
                place = "".join(traceback.format_tb(error.__traceback__))
                _log.error("%s failed with %s\n%s", method, type(error).__name__, place)
            context.abort_with_status(to_status(RehabscopeError("The service met a fault of its own. See its log.")))
        finally:
            current_call.set(None)
            overdue.cancel()
            self._places.release()
