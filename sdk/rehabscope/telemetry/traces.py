"""OpenTelemetry spans, which go nowhere unless the operator names a collector."""

import os
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from rehabscope import __version__
from rehabscope.rpc.context import REQUEST_ID, passed_on

_OPAQUE = re.compile(r"[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}")  # any other id might name a patient
_W3C = TraceContextTextMapPropagator()
_tracer = trace.get_tracer("rehabscope", __version__)


@contextmanager
def exporting(service: str) -> Iterator[None]:
    if not (os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")):
        yield
        return
    from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    name = os.environ.get("OTEL_SERVICE_NAME") or f"rehabscope-{service}"
    provider = TracerProvider(resource=Resource.create({"service.name": name, "service.version": __version__}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()


@contextmanager
def span(name: str, headers: Mapping[str, object], kind: trace.SpanKind) -> Iterator[trace.Span]:
    """One piece of work, caused by whatever sent these headers. Its logs and its own calls carry their ids."""
    given = str(headers.get(REQUEST_ID, ""))
    request_id = given if _OPAQUE.fullmatch(given) else uuid.uuid4().hex
    parent = _W3C.extract({"traceparent": str(headers.get("traceparent", ""))})
    # Not made the current span: gRPC may drop a stream's generator in another thread, where it could not be undone.
    own = _tracer.start_span(name, parent, kind, {"rehabscope.request_id": request_id})
    onward = {REQUEST_ID: request_id}
    _W3C.inject(onward, trace.set_span_in_context(own))
    passed_on.set(tuple(onward.items()))
    try:
        yield own
    finally:
        own.end()
        if passed_on.get() == tuple(onward.items()):
            passed_on.set(())
