"""Our errors as gRPC statuses, and back. The reason travels in a google.rpc.ErrorInfo."""

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from rehabscope import errors
from rehabscope.errors import RehabscopeError

DOMAIN = "rehabscope"
ACCEPTED = "rehabscope-accepted"  # a header that a service sends when it begins a call
RETRY_S = 2
_CODES: dict[type[RehabscopeError], grpc.StatusCode] = {
    errors.BadRequest: grpc.StatusCode.INVALID_ARGUMENT,
    errors.UnreadableInput: grpc.StatusCode.INVALID_ARGUMENT,
    errors.OverLimit: grpc.StatusCode.OUT_OF_RANGE,
    errors.NothingToMeasure: grpc.StatusCode.FAILED_PRECONDITION,
    errors.NotSetUp: grpc.StatusCode.FAILED_PRECONDITION,
    errors.Unreachable: grpc.StatusCode.UNAVAILABLE,
    errors.Busy: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.TimedOut: grpc.StatusCode.DEADLINE_EXCEEDED,
    errors.NoSpace: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.NotFound: grpc.StatusCode.NOT_FOUND,
    errors.Conflict: grpc.StatusCode.ABORTED,
    errors.Unauthenticated: grpc.StatusCode.UNAUTHENTICATED,
    errors.Forbidden: grpc.StatusCode.PERMISSION_DENIED,
}
_KINDS = {kind.reason: kind for kind in _CODES}


def to_status(error: RehabscopeError) -> grpc.Status:
    code = _CODES.get(_KINDS.get(error.reason, RehabscopeError), grpc.StatusCode.INTERNAL)
    status = status_pb2.Status(code=code.value[0], message=str(error))
    metadata = {"recording": str(error.recording)} if error.recording else {}
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain=DOMAIN, metadata=metadata))
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED:
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay={"seconds": RETRY_S}))
    return rpc_status.to_status(status)


def error_of(reason: str, message: str, recording: int) -> RehabscopeError:
    return _KINDS.get(reason, RehabscopeError)(message, recording)


def from_status(call: grpc.Call, service: str) -> RehabscopeError:
    """`service` says who was called, such as "The pose service at 127.0.0.1:50052"."""
    info = error_details_pb2.ErrorInfo()
    if (status := rpc_status.from_call(call)) and any(detail.Unpack(info) for detail in status.details):
        return error_of(info.reason, status.message, int(info.metadata.get("recording", 0)))
    match call.code():
        case grpc.StatusCode.DEADLINE_EXCEEDED:
            return errors.TimedOut(f"{service} did not finish in time. Allow longer, or trim the recording.")
        case grpc.StatusCode.UNAVAILABLE | grpc.StatusCode.CANCELLED:
            lost = errors.Disconnected(f"{service} does not answer. Check the address, and that it is running.")
            lost.midway = any(name == ACCEPTED for name, _ in call.initial_metadata() or ())
            return lost
        case grpc.StatusCode.UNIMPLEMENTED:
            return errors.Unreachable(f"{service} is not there: another service has that address. Check the address.")
    return RehabscopeError(f"{service} failed with the status {call.code().name}. See its log.")
