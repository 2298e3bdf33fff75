"""Makes the server of one process. It listens only once it is ready for work."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rehabscope.rpc.calls import Guard
from rehabscope.rpc.server import GRACE_S, Server, Servicer, listener
from rehabscope.rpc.streams import sweep_scratch
from rehabscope.rpc.tls import is_loopback
from rehabscope.settings import key_file
from rehabscope_local.suite import Suite


@contextmanager
def serving(
    name: str, address: str, suite: Suite, peers: Mapping[str, str], say: Callable[[str], None]
) -> Iterator[Server]:
    """One service, or with no name all four. A gateway on its own calls the others at the addresses in `peers`."""
    host, *_ = listener(address, mutual=name not in ("", "gateway"))  # refused before anything is loaded
    sweep_scratch()
    if not name:
        suite.pose.load()
    # Beside a gateway the other services answer to its keys, and only on this machine.
    inner = [
        _inner(each, suite)
        for each in ("pose", "signal", "scoring")
        if name == each or (not name and is_loopback(host))
    ]
    if name not in ("", "gateway"):
        yield (server := Server(inner, address))
        server.stop()
        return
    from rehabscope.rpc.remote import RemotePose, RemoteScoring, RemoteSignal
    from rehabscope_gateway import report, servicer
    from rehabscope_gateway.access import Access
    from rehabscope_gateway.archive import Archive
    from rehabscope_gateway.jobs import Jobs
    from rehabscope_gateway.pipeline import Pipeline
    from rehabscope_gateway.settings import read_settings

    report.prepare()
    if name:
        pipeline = Pipeline(RemotePose(peers["pose"]), RemoteSignal(peers["signal"]), RemoteScoring(peers["scoring"]))
    else:
        pipeline = Pipeline(suite.pose, suite.signal, suite.scoring)
    archive = Archive(read_settings())
    access = Access(archive.settings, archive.database)
    if access.make_first_key():
        say(f"Made the first key, which the command line on this machine finds: {key_file()}")
    jobs = Jobs(archive, pipeline)
    try:
        gateway = servicer.GatewayServicer(pipeline, archive, access, jobs)
        yield (server := Server([gateway, *inner], address, Guard(servicer.MOST_CALLS, authorise=gateway.authorise)))
        server.stop(grace_s=2)  # uploads and watchers go on at another gateway
    finally:
        jobs.stop(round(GRACE_S))


def _inner(name: str, suite: Suite) -> Servicer:
    if name == "pose":
        from rehabscope_pose.servicer import PoseServicer

        suite.pose.load()
        return PoseServicer(suite.pose)
    if name == "signal":
        from rehabscope_signal.servicer import SignalServicer

        return SignalServicer(suite.signal)
    from rehabscope_scoring.servicer import ScoringServicer

    return ScoringServicer(suite.scoring)
