"""How high a raise was meant to go. One to shoulder height looks just like a full one that fell short."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rehabscope.series import middle
from rehabscope.v1 import Abstention
from rehabscope_anomaly.healthy.measures import Traces
from rehabscope_anomaly.healthy.norms import Norms
from rehabscope_anomaly.reference.limbs import Limb
from rehabscope_anomaly.verdicts import RANGE_NOT_JUDGED, Unjudged

_SHOULDER_HEIGHT_DEG, _OVERHEAD_DEG = (70, 115), 130  # 90° with a camera's error, and with people's own aim
_PERHAPS_BY_DESIGN = "If the raise was meant to stop at shoulder height, its range is no fault."
_ADVICE = (
    "If they were meant to go higher, both shoulders may be limited. "
    "To have the range judged, film the arms being raised as high as they will go."
)


@dataclass(frozen=True)
class Reach:
    share: float = 1  # of the healthy people's range, that the arm is held against
    caveat: str = ""
    excusable: bool = False  # a short range may have been meant
    unjudged: Unjudged | None = None  # what is said of the shoulder in place of "normal"


def intended_reach(norms: Norms, traces: Traces, others: Sequence[Limb]) -> Reach:
    """`others` are the visit's limbs of the other side."""
    limb = traces.limb
    end, whole = (norms.centres.get(f"{kind} shoulder_elevation", [0])[0] for kind in ("end", "range"))
    if limb.performance.set.exercise.angles != ["shoulder_elevation"] or -end < _OVERHEAD_DEG:
        return Reach()
    own, other = _top(traces), float(np.fmax.reduce([np.nan, *(_top(Traces.of(each)) for each in others)]))
    best = float(np.fmax(own, other))
    if not _SHOULDER_HEIGHT_DEG[0] <= best <= _SHOULDER_HEIGHT_DEG[1]:
        return Reach()
    if np.isnan(other):
        return Reach(caveat=_PERHAPS_BY_DESIGN, excusable=True)
    tops = sorted([(limb.side, own), (others[0].side, other)])
    heights = " and ".join(f"{top:.0f}° on the {side}" for side, top in tops if np.isfinite(top))
    why = (
        f"The shoulders' range was not judged: the arms rose to {heights}, where shoulder height is 90° "
        f"and healthy people reach {-end:.0f}°."
    )
    unjudged = Unjudged(
        limb.performance, why, Abstention(reason=RANGE_NOT_JUDGED, advice=_ADVICE), limb.side, "shoulder"
    )
    caveat = f"Neither arm rose above {best:.0f}°, so it was held against a healthy raise to that height."
    return Reach(1 - (best + end) / whole, caveat, unjudged=unjudged)


def _top(traces: Traces) -> float:
    return float(middle(np.concatenate(traces.angles["shoulder_elevation"]).max(axis=1)))
