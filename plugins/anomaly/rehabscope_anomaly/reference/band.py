"""The healthy people's curve of the angle that counts repetitions, and the patient's over it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from rehabscope.angles import in_words, sided
from rehabscope.motion import Floats
from rehabscope.networks.inputs import sampled
from rehabscope.series import bridged, middle
from rehabscope.v1 import Curve
from rehabscope_anomaly.reference.limbs import Limb

STEPS = 16  # that a phase is resampled to
_SEEN = 0.6  # of a phase


@dataclass(frozen=True)
class Band:
    """Nineteen in twenty healthy sets lie inside it. It holds plain values, to be stored as JSON."""

    people: int
    low: list[float]
    high: list[float]

    @classmethod
    def of(cls, limbs: Sequence[Limb], people: int) -> Self:
        curves = np.stack([_repetition(limb) for limb in limbs])
        low, high = np.nanquantile(curves, [0.025, 0.975], axis=0).round(1).tolist()
        return cls(people, low, high)


def stretched(values: Floats, frames: slice, steps: int = STEPS) -> Floats:
    """One phase at evenly spaced shares of its time. It is NaN throughout unless it was mostly seen."""
    own = values[frames]
    if len(own) < 2 or (known := np.count_nonzero(np.isfinite(own))) / own.size < _SEEN:
        return np.full((steps, *values.shape[1:]), np.nan)
    return sampled(bridged(own) if known < own.size else own.astype(float), _places(len(own), steps))


@lru_cache(maxsize=1024)
def _places(frames: int, steps: int) -> Floats:
    return np.linspace(0, frames - 1, steps)


def angle_of(limb: Limb, angle: str) -> Floats:
    return limb.performance.kinematics.angle(sided(angle, limb.side))


def curve_of(limb: Limb, band: Band) -> tuple[str, Curve]:
    """With its title."""
    exercise = limb.performance.set.exercise
    return f"{limb.side} {in_words(exercise.angles[0])}".strip().capitalize(), Curve(
        x_label=f"Percent of a typical repetition: {', then '.join(exercise.phases)}",
        y_label="degrees",
        x=np.r_[np.linspace(0, 49.9, STEPS), np.linspace(50.1, 100, STEPS)].tolist(),
        lines=[Curve.Line(label="Patient", y=_repetition(limb).round(1).tolist())],
        band_low=band.low,
        band_high=band.high,
        band_label=f"95% of the sets of {band.people} healthy people",
    )


def _repetition(limb: Limb) -> Floats:
    angle = angle_of(limb, limb.performance.set.exercise.angles[0])
    return np.concatenate([middle(np.reshape([stretched(angle, f) for f in own], (-1, STEPS))) for own in limb.phases])
