"""Makes the servicers of one process. Each is ready for work by the time that it is returned."""

from collections.abc import Mapping

from rehabscope.rpc.server import Servicer
from rehabscope_local.suite import Suite


def servicers(name: str | None, suite: Suite, peers: Mapping[str, str]) -> list[Servicer]:
    """One service, or with no name all four. A gateway on its own calls the others at the addresses in `peers`."""
    made: list[Servicer] = []
    if name in (None, "pose"):
        from rehabscope_pose.servicer import PoseServicer

        suite.pose.load()
        made.append(PoseServicer(suite.pose))
    if name in (None, "signal"):
        from rehabscope_signal.servicer import SignalServicer

        made.append(SignalServicer(suite.signal))
    if name in (None, "scoring"):
        from rehabscope_scoring.servicer import ScoringServicer

        made.append(ScoringServicer(suite.scoring))
    if name in (None, "gateway"):
        from rehabscope.rpc.remote import RemotePose, RemoteScoring, RemoteSignal
        from rehabscope_gateway import report
        from rehabscope_gateway.pipeline import Pipeline
        from rehabscope_gateway.servicer import GatewayServicer

        report.prepare()
        if name:
            pipeline = Pipeline(
                RemotePose(peers["pose"]), RemoteSignal(peers["signal"]), RemoteScoring(peers["scoring"])
            )
        else:
            pipeline = Pipeline(suite.pose, suite.signal, suite.scoring)
        made.append(GatewayServicer(pipeline))
    return made
