"""Makes the server of one process. It listens only once it is ready for work."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import prometheus_client

from rehabscope.errors import BadRequest, NotSetUp
from rehabscope.rpc.calls import Guard
from rehabscope.rpc.connection import split_address
from rehabscope.rpc.server import GRACE_S, Probe, Server, Servicer, listener
from rehabscope.rpc.streams import sweep_scratch
from rehabscope.rpc.tls import is_loopback
from rehabscope.settings import ADDRESSES, key_file
from rehabscope.telemetry import traces
from rehabscope_local.suite import Suite

_log = logging.getLogger(__name__)
_INNER = ("pose", "signal", "scoring")


@contextmanager
def serving(name: str, address: str, suite: Suite) -> Iterator[Server]:
    """One service, or with no name all four."""
    host, *_ = listener(address, mutual=name in _INNER)  # refused before anything is loaded
    drain_s = _drain_s()
    sweep_scratch()
    with ExitStack() as outlasting, ExitStack() as stack:
        outlasting.enter_context(traces.exporting(name or "all"))
        if not name:
            _prepare_pose(suite)
        # Beside a gateway the other services answer to its keys, and only on this machine.
        inner = [_inner(each, suite) for each in _INNER if name == each or (not name and is_loopback(host))]
        if name in _INNER:
            stack.callback((server := Server(inner, address)).stop, drain_s)
        else:
            server = stack.enter_context(_gateway(address, None if name else suite, inner, drain_s))
        if metrics := os.environ.get("REHABSCOPE_METRICS_LISTEN"):
            _serve_metrics(metrics)
        if place := os.environ.get("REHABSCOPE_PROBE_LISTEN"):
            stack.callback(outlasting.enter_context(closing(Probe(place))).drain)
        yield server


@contextmanager
def _gateway(address: str, suite: Suite | None, inner: list[Servicer], drain_s: int) -> Iterator[Server]:
    """Without a suite, it calls the other services at their addresses."""
    from rehabscope.rpc.remote import RemotePose, RemoteScoring, RemoteSignal
    from rehabscope_gateway import report, servicer
    from rehabscope_gateway.access import Access
    from rehabscope_gateway.archive import Archive
    from rehabscope_gateway.jobs import Jobs
    from rehabscope_gateway.monitoring.models import Counted
    from rehabscope_gateway.monitoring.site import Site
    from rehabscope_gateway.pipeline import Pipeline
    from rehabscope_gateway.settings import read_settings
    from rehabscope_gateway.vendors.routing import Routing

    report.prepare()
    archive = Archive(settings := read_settings())
    access = Access(settings, archive.database)
    if settings.first_key and access.make_first_key():
        _log.info("Made the first key, which the command line on this machine finds: %s", key_file())
    with ExitStack() as stack:
        routing = Routing(suite.scoring if suite else RemoteScoring(_peer("scoring")), settings)
        stack.callback(routing.close)
        pipeline = Pipeline(
            suite.pose if suite else RemotePose(_peer("pose")),
            suite.signal if suite else RemoteSignal(_peer("signal")),
            Counted(routing),
        )
        prometheus_client.REGISTRY.register(site := Site(archive.database, routing))
        stack.callback(prometheus_client.REGISTRY.unregister, site)
        stack.callback((jobs := Jobs(archive, pipeline)).stop, drain_s)
        gateway = servicer.GatewayServicer(pipeline, archive, access, jobs)
        server = Server([gateway, *inner], address, Guard(servicer.MOST_CALLS, authorise=gateway.authorise))
        stack.callback(server.stop, grace_s=2)  # uploads and watchers go on at another gateway
        yield server


def _inner(name: str, suite: Suite) -> Servicer:
    if name == "pose":
        from rehabscope_pose.servicer import PoseServicer

        _prepare_pose(suite)
        return PoseServicer(suite.pose)
    if name == "signal":
        from rehabscope_signal.servicer import SignalServicer

        return SignalServicer(suite.signal)
    from rehabscope_scoring.servicer import ScoringServicer

    return ScoringServicer(suite.scoring)


def _prepare_pose(suite: Suite) -> None:
    from rehabscope_pose.metrics import FRAMES

    suite.pose.load()
    suite.pose.on_frame = FRAMES.inc


def _peer(name: str) -> str:
    return os.environ.get(f"REHABSCOPE_{name.upper()}_ADDRESS") or ADDRESSES[name]


def _drain_s() -> int:
    if not (given := os.environ.get("REHABSCOPE_DRAIN_S") or f"{GRACE_S:.0f}").isdecimal():
        raise BadRequest("REHABSCOPE_DRAIN_S is not a whole number of seconds. Correct it.")
    return int(given)


def _serve_metrics(address: str) -> None:
    host, port = split_address(address)
    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    try:
        prometheus_client.start_http_server(port, host.strip("[]"))
    except OSError as error:
        raise NotSetUp(f"Cannot listen on {address} ({error.strerror}). Correct REHABSCOPE_METRICS_LISTEN.") from None
