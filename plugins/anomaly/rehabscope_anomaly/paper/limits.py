"""The rule that both of the paper's detectors end in: a joint is normal only inside two 99% intervals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rehabscope.motion import Floats
from rehabscope.v1 import Abstention
from rehabscope_anomaly.paper.preparation import JOINTS, amplitudes, joints_used, sequences
from rehabscope_anomaly.reference.band import Band
from rehabscope_anomaly.reference.limbs import Limb
from rehabscope_anomaly.verdicts import Sign, Unjudged, Verdict

type Mismatch = Callable[[Limb, int, Sequence[Floats]], Floats]
"""How unlike the healthy one phase's repetitions are, for each joint, scaled to be near normal in health."""

_Z_99 = 2.576
_LEAST_SPREAD = np.array([[0.05, 0.05, 0.05], [1, 1, 0.02]])  # of the mismatches; of two angles and a length


def measured(limb: Limb, mismatch: Mismatch) -> Floats:
    """(phases, 2, joints): the mismatch and the amplitude, as the mean of the repetitions. NaN for an unseen phase."""
    return np.array(
        [
            [mismatch(limb, phase, own), np.mean(list(map(amplitudes, own)), axis=0)]
            if own
            else np.full((2, 3), np.nan)
            for phase, own in enumerate(sequences(limb))
        ]
    )


@dataclass(frozen=True)
class Limits:
    """Plain values, to be stored as JSON."""

    mean: list[Any]  # in the shape of `measured`
    spread: list[Any]
    band: Band

    @classmethod
    def of(cls, values: Floats, band: Band) -> Self:
        """From the `measured` of people who were not trained on. So few cannot show a 99th percentile themselves."""
        known = np.ma.masked_invalid(values)
        spread = np.maximum(np.ma.filled(known.std(axis=0, ddof=1), 0), _LEAST_SPREAD)
        return cls(np.ma.filled(known.mean(axis=0), 0).round(4).tolist(), spread.round(4).tolist(), band)

    def excess(self, values: Floats) -> Floats:
        """1 at an interval's edge. Too large an amplitude counts as too small a one does; too good a match does not."""
        excess = (values - self.mean) / (_Z_99 * np.array(self.spread))
        return np.stack([excess[..., 0, :], np.abs(excess[..., 1, :])], axis=-2)


@dataclass(frozen=True)
class PaperDetector:
    limits: Mapping[str, Limits]  # by `Limb.key`
    mismatch: Mismatch
    unlike: str  # what a joint did whose mismatch is too large

    @classmethod
    def stored(cls, fitted: Mapping[str, Any], mismatch: Mismatch, unlike: str) -> Self:
        limits = {key: Limits(own["mean"], own["spread"], Band(**own["band"])) for key, own in fitted.items()}
        return cls(limits, mismatch, unlike)

    def band(self, limb: Limb) -> Band | None:
        return limits.band if (limits := self.limits.get(limb.key)) else None

    def verdicts(self, limb: Limb, others: Sequence[Limb]) -> Iterator[Verdict | Unjudged]:
        limits, exercise = self.limits[limb.key], limb.performance.set.exercise
        values = measured(limb, self.mismatch)
        if np.isnan(values).all():
            abstention = Abstention(reason="joints_not_seen", advice=exercise.filming)
            yield Unjudged(limb.performance, "The arm or a shoulder was hidden for too long.", abstention, limb.side)
        for joint in joints_used(exercise):
            own, means, excess = (
                v[..., JOINTS.index(joint)] for v in (values, np.array(limits.mean), limits.excess(values))
            )
            for phase in np.flatnonzero(np.isfinite(own[:, 0])):
                share = own[phase, 1] / max(means[phase, 1], 1e-6)
                moved = f"moved {share:.0%} as far as healthy people's"
                signs = (
                    Sign("a different path", excess[phase, 0], self.unlike, banded=False),
                    Sign(f"too {'little' if share < 1 else 'much'} range", excess[phase, 1], moved, banded=False),
                )
                reassurance = "Its curves and its amplitude are inside the healthy 99% intervals."
                yield Verdict(
                    limb.performance,
                    limb.side,
                    joint,
                    exercise.phases[phase],
                    signs,
                    reassurance,
                    alone=not limb.together,
                )
