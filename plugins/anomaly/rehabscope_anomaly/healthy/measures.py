"""The curves of one limb in each phase of each repetition, which the default detector takes its measures from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rehabscope.angles import sided
from rehabscope.geometry import across, length, projected, unit
from rehabscope.joints import both
from rehabscope.motion import Floats
from rehabscope.series import lowpass, median, middle
from rehabscope_anomaly.reference.band import STEPS, angle_of, stretched
from rehabscope_anomaly.reference.limbs import Limb
from rehabscope_anomaly.sides.pairing import limb_of

MEASURE_WORDS = {
    "range": "too little range",
    "end": "too little range",
    "travel": "too little range",
    "held": "a different path",
    "path": "a different path",
    "timing": "timing",
}
"""The cause that each kind of measure stands for. A measure's name is its kind, a space, and an angle or a joint."""

_CUTOFF_HZ = 3.0  # so that jitter adds nothing to a range


@dataclass(frozen=True, eq=False)
class Traces:
    """Each curve is a pair, for the way out and the way back, of (repetitions, STEPS, ...)."""

    limb: Limb
    angles: Mapping[str, list[Floats]]
    errors: Mapping[str, float]  # of each angle, one standard deviation; 0 where depth was measured
    paths: Mapping[str, list[Floats]]  # of an arm's elbow and wrist from its shoulder: outwards, up, forwards

    @classmethod
    def of(cls, limb: Limb) -> Self:
        kinematics, exercise = limb.performance.kinematics, limb.performance.set.exercise

        def cut(values: Floats) -> list[Floats]:
            return [
                np.reshape([stretched(values, f) for f in own], (-1, STEPS, *values.shape[1:])) for own in limb.phases
            ]

        names = (*exercise.angles, *exercise.held_angles)
        angles = {name: cut(lowpass(angle_of(limb, name), kinematics.rate_hz, _CUTOFF_HZ)) for name in names}
        spreads = {name: kinematics.uncertainty.get(sided(name, limb.side), np.zeros(1)) for name in names}
        errors = {name: 0.0 if limb.setup == "depth" else median(spread) for name, spread in spreads.items()}
        is_arm = limb.side and limb_of(exercise) == "arm"
        return cls(limb, angles, errors, {name: cut(path) for name, path in _arm(limb).items()} if is_arm else {})

    # A fit holds each limb against many norms, so what does not depend on them is kept.
    @cached_property
    def usual_paths(self) -> dict[str, list[Floats]]:
        """The median of the repetitions."""
        return {name: list(map(middle, phases)) for name, phases in self.paths.items()}

    @cached_property
    def travels(self) -> list[Floats]:
        """In each repetition, between the hand's two furthest places across the picture."""
        hands = (phase[..., :2] for phase in self.paths["wrist"])
        return [length(hand[:, :, None] - hand[:, None]).max(axis=(1, 2)) for hand in hands]


def _arm(limb: Limb) -> dict[str, Floats]:
    """In lengths of the upper arm and of the whole arm. From a camera, only what the picture itself shows."""
    body, sign = limb.performance.kinematics.body, 1 if limb.side == "left" else -1
    shoulder, elbow, wrist = (body.position(f"{limb.side}_{part}") for part in ("shoulder", "elbow", "wrist"))
    upper, fore = median(length(elbow - shoulder)), median(length(wrist - elbow))
    if limb.setup == "depth":
        left, right = (body.position(joint) for joint in both("shoulder"))
        up = np.broadcast_to([0.0, -1, 0], left.shape)
        sideways = across(left - right, up)
        axes = np.stack([sign * sideways, up, np.cross(sideways, up)], axis=1)
        arm = unit(elbow - shoulder), (unit(elbow - shoulder) + unit(wrist - elbow)) / 2
        return {name: np.einsum("fij,fj->fi", axes, each) for name, each in zip(("elbow", "wrist"), arm, strict=True)}

    def pictured(joint: Floats, size: float) -> Floats:
        return (projected(joint) - projected(shoulder)) * median(shoulder[:, 2]) * [sign, -1, 0] / size

    return {"elbow": pictured(elbow, upper), "wrist": pictured(wrist, upper + fore)}
