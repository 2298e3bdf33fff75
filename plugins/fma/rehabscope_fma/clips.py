"""One arm in one clip, cut into its attempts."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from rehabscope.geometry import angle_between, length, projected, unit
from rehabscope.joints import SIDES
from rehabscope.motion import Floats, Kinematics
from rehabscope.plugin import Performance
from rehabscope.series import lowpass, median, quantile
from rehabscope.v1 import Exercise, Repetition
from rehabscope_fma.definitions import threshold

_CUTOFF_HZ = 3.0  # so that jitter adds nothing to a range
_SQUARE_ON, _PICTURED_ERROR_DEG = 0.75, 10.0  # of a bone's length; the error is that of placing three joints
_END_ON = 0.6  # of a bone's length
_PLAIN_M, _PLAIN_DEG = 0.25, {"wrist_flexion": 70, "forearm_rotation": 90, "finger_closure": 120}
_SEEN = 0.6  # of an attempt


@dataclass(frozen=True, eq=False)
class Clip:
    performance: Performance
    side: str

    @property
    def exercise(self) -> Exercise:
        return self.performance.set.exercise

    @property
    def kinematics(self) -> Kinematics:
        return self.performance.kinematics

    @property
    def frames(self) -> slice:
        return self.kinematics.frames(self.performance.set.start_s, self.performance.set.end_s)

    @cached_property
    def repetitions(self) -> list[Repetition]:
        return [repetition for repetition in self.performance.set.repetitions if repetition.side == self.side]

    @cached_property
    def attempts(self) -> list[slice]:
        """Each repetition with the rests round it. A clip without any is one attempt, perhaps in one direction."""
        middles = [(before.end_s + after.start_s) / 2 for before, after in pairwise(self.repetitions)]
        edges = [self.performance.set.start_s, *middles, self.performance.set.end_s]
        return [self.kinematics.frames(start, end) for start, end in pairwise(edges)]

    def angle(self, name: str) -> Floats:
        kinematics = self.kinematics
        values = kinematics.angle(f"{self.side}_{name}").astype(float)
        if name == "elbow_flexion":
            values = np.where(np.isnan(self._pictured_elbow), values, self._pictured_elbow)
        return values if name == "shoulder_plane" else lowpass(values, kinematics.rate_hz, _CUTOFF_HZ)

    def error(self, name: str, frames: slice) -> float:
        """One standard deviation."""
        errors = self.kinematics.uncertainty.get(f"{self.side}_{name}", np.full(len(self.kinematics.times), np.nan))
        if name == "elbow_flexion":
            errors = np.where(np.isnan(self._pictured_elbow), errors, np.fmin(errors, _PICTURED_ERROR_DEG))
            if self.kinematics.body.capture.depth_measured:  # a hand that points at the sensor hides its elbow
                errors = errors * (1 + np.abs(unit(self.path("wrist"))[:, 2]))
        return median(errors[frames])

    @cached_property
    def plain_bend(self) -> Floats:
        """The elbow's flexion as far as the picture bears it out.

        An arm that looks straight is taken to be, and so is one whose two bones both point at the camera.
        """
        upper, fore = self.path("elbow"), self.path("wrist") - self.path("elbow")
        pictured = angle_between(upper, fore)
        if known := self.kinematics.bone_lengths_m:
            pictured = np.where(np.maximum(length(upper) / known[0], length(fore) / known[1]) < _END_ON, 0, pictured)
        return np.fmin(self.angle("elbow_flexion"), lowpass(pictured, self.kinematics.rate_hz, _CUTOFF_HZ))

    @cached_property
    def _pictured_elbow(self) -> Floats:
        """The angle in the picture, while both bones show at nearly their length. It then needs no guess of depth."""
        if not (known := self.kinematics.bone_lengths_m):
            return np.full(len(self.kinematics.times), np.nan)
        upper, fore = self.path("elbow"), self.path("wrist") - self.path("elbow")
        square_on = np.minimum(length(upper) / known[0], length(fore) / known[1]) >= _SQUARE_ON
        return np.where(square_on, angle_between(upper, fore), np.nan)

    def position(self, joint: str) -> Floats:
        return self.kinematics.body.position(f"{self.side}_{joint}")

    def path(self, joint: str) -> Floats:
        """From the shoulder, in metres. From a camera, only what the picture itself shows."""
        own, shoulder = self.position(joint), self.position("shoulder")
        if self.kinematics.body.capture.depth_measured:
            return own - shoulder
        return (projected(own) - projected(shoulder)) * median(shoulder[:, 2])

    @cached_property
    def still(self) -> bool:
        """Whether the arm was seen, and neither its elbow nor its wrist went anywhere."""
        paths = [lowpass(self.path(joint), self.kinematics.rate_hz, 1)[self.frames] for joint in ("elbow", "wrist")]
        return all(seen(path) and travel(path) < threshold("still_m") for path in paths)

    @cached_property
    def hand_movements(self) -> dict[str, float]:
        """For each of the hand's angles, its range in units of a plain movement."""
        return {name: spread(self.angle(name)[self.frames]) / plain for name, plain in _PLAIN_DEG.items()}

    @property
    def busy(self) -> bool:
        """Whether the arm or its hand plainly does something."""
        moves = travel(self.path("wrist")[self.frames]) > _PLAIN_M
        return moves or any(size > 1 for size in self.hand_movements.values())


def clips_of(performance: Performance, affected_side: str) -> list[Clip]:
    """Where nobody said which arm was tested, one that makes no attempt was resting, unless it is the affected one."""
    own = performance.set
    if own.side:
        return [Clip(performance, side) for side in SIDES if own.side == side or own.side not in SIDES]
    clips = [Clip(performance, side) for side in SIDES]
    return (
        [clip for clip in clips if clip.repetitions]
        or [
            clip
            for clip in clips
            if not clip.still and seen(clip.path("wrist")[clip.frames]) and not own.exercise.needs_hands
        ]
        or [clip for clip in clips if clip.side == affected_side]
    )


def seen(values: Floats) -> bool:
    return bool(len(values) and np.isfinite(values).mean() >= _SEEN)


def spread(values: Floats) -> float:
    """The range of all but the outermost values."""
    return quantile(values, 0.95) - quantile(values, 0.05)


def travel(path: Floats) -> float:
    """The size of the box that holds nearly all of a path."""
    known = path[np.isfinite(path).all(axis=1)]
    return float(length(np.diff(np.quantile(known, [0.02, 0.98], axis=0), axis=0))[0]) if len(known) else np.nan
