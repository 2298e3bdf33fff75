"""The errors that a user can act on.

A message is one line that names the cause and the cure. It holds no file name and nothing else
about a patient, since it may end up in a log; `recording` says which input it is about.
"""

from typing import ClassVar


class RehabscopeError(Exception):
    reason: ClassVar[str] = "INTERNAL"
    about_input: ClassVar[bool] = True  # False where any other recording would fail in the same way

    def __init__(self, message: str, recording: int = 0) -> None:
        super().__init__(" ".join(message.split()))
        self.recording = recording  # counted from 1; 0 when it is about no single recording


class BadRequest(RehabscopeError):
    """An option is missing, unknown or at odds with another."""

    reason = "BAD_REQUEST"


class UnreadableInput(RehabscopeError):
    """A file is missing, damaged, ambiguous or of no kind that we read."""

    reason = "UNREADABLE_INPUT"


class OverLimit(RehabscopeError):
    """An input is past one of the limits in `rehabscope.limits`."""

    reason = "OVER_LIMIT"


class NothingToMeasure(RehabscopeError):
    """The recording was read, but shows nobody, or too little of them."""

    reason = "NOTHING_TO_MEASURE"


class NotSetUp(RehabscopeError):
    """Something that the installation needs is absent: weights, a GPU, a back end, a free port."""

    reason = "NOT_SET_UP"
    about_input = False


class Unreachable(RehabscopeError):
    """A service did not answer."""

    reason = "UNREACHABLE"
    about_input = False


class TimedOut(RehabscopeError):
    """A call ran past its deadline."""

    reason = "TIMED_OUT"


class Busy(RehabscopeError):
    """A service has as many calls or jobs as it takes. The same call may be tried again."""

    reason = "BUSY"
    about_input = False


class NoSpace(RehabscopeError):
    """A disk is full. The same call may be tried again once there is room."""

    reason = "NO_SPACE"
    about_input = False


class NotFound(RehabscopeError):
    """There is no such thing, or it is another tenant's."""

    reason = "NOT_FOUND"


class Conflict(RehabscopeError):
    """The thing is not in a state that allows the call."""

    reason = "CONFLICT"


class Unauthenticated(RehabscopeError):
    """The call has no valid key or token."""

    reason = "UNAUTHENTICATED"
    about_input = False


class Forbidden(RehabscopeError):
    """The key or token lacks the scope."""

    reason = "FORBIDDEN"
    about_input = False


class Disconnected(Unreachable):
    """The connection itself failed, so the call may or may not have taken effect."""

    midway = False  # whether the service had taken the call, so that the work itself may have stopped it
