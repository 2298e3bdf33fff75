"""What the calls that a thread makes inherit from the work that it is doing."""

from contextvars import ContextVar

import grpc

LONGEST_CALL_S = 4 * 3600.0  # for callers who set no deadline: the longest recording, every frame, on one slow core
REQUEST_ID = "x-request-id"
IF_IDLE = "rehabscope-if-idle"  # a header: refuse this call if another of its kind is under way

current_call: ContextVar[grpc.ServicerContext | None] = ContextVar("current_call", default=None)
"""The call on whose behalf this thread works. Calls that it makes inherit that one's deadline and cancellation."""

passed_on: ContextVar[tuple[tuple[str, str], ...]] = ContextVar("passed_on", default=())
"""The headers that tie a call to its cause: the request id, and the trace."""
