"""From a set to the arrays that a network takes. None of them shows the body's size or its place in the room."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rehabscope.geometry import length
from rehabscope.joints import BONES, both
from rehabscope.motion import Floats
from rehabscope.plugin import Performance
from rehabscope.series import median

_TRUNK = both("shoulder", "hip")


def frames_of(performance: Performance) -> slice:
    return performance.kinematics.frames(performance.set.start_s, performance.set.end_s)


def paths(performance: Performance, joints: Sequence[str]) -> Floats:
    """(frames, joints, 3) over the set, in the camera's axes. A joint that was not seen is NaN."""
    frames = frames_of(performance)
    return np.stack([performance.kinematics.body.position(joint)[frames] for joint in joints], axis=1)


def from_the_front(performance: Performance, joints: Sequence[str], anchors: Sequence[str]) -> Floats:
    """The paths as seen from in front of the patient, measured from the trunk's usual place, in mean bone lengths.

    One shift, turn and scale serve the whole set, so sway and turning stay in. They are taken from `anchors`.
    """
    every = zip(anchors, paths(performance, anchors).swapaxes(0, 1), strict=True)
    anchored = {joint: path for joint, path in every if np.isfinite(path).any()}
    central = [joint for joint in anchored if joint in _TRUNK] or anchored
    centre = np.mean([[median(axis) for axis in anchored[joint].T] for joint in central] or [[np.nan]], axis=0)
    bones = [median(length(anchored[a] - anchored[b])) for a, b in BONES if a in anchored and b in anchored]
    size = np.mean([bone for bone in bones if bone > 0] or [1])
    bearing = np.radians(performance.kinematics.camera_bearing[frames_of(performance)])
    turn = np.arctan2(np.nansum(np.sin(bearing)), np.nansum(np.cos(bearing)))
    axes = np.array([[np.cos(turn), 0, -np.sin(turn)], [0, 1, 0], [np.sin(turn), 0, np.cos(turn)]])
    return np.asarray((paths(performance, joints) - centre) @ axes.T / size)


def sampled(values: Floats, at: Floats) -> Floats:
    """The values at fractional frames, in an array of any shape. Beyond the ends, the ends are held."""
    at = at.clip(0, len(values) - 1)
    before = at.astype(int)
    share = (at - before).astype(values.dtype).reshape(at.shape + (1,) * (values.ndim - 1))
    return np.asarray((1 - share) * values[before] + share * values[np.minimum(before + 1, len(values) - 1)])


@dataclass(frozen=True)
class Scaler:
    """Standardises each column. It holds plain lists, to be stored as JSON."""

    mean: list[float]
    spread: list[float]

    @classmethod
    def of(cls, values: Floats, least_spread: float | Floats) -> Self:
        """Fitted on (rows, ...). The floor keeps a column that hardly varies from becoming magnified noise."""
        known = np.ma.masked_invalid(values.astype(float))
        mean, spread = np.ma.filled(known.mean(axis=0), 0), np.maximum(np.ma.filled(known.std(axis=0), 0), least_spread)
        return cls(*([float(f"{value:.5g}") for value in column.flat] for column in (mean, spread)))

    def apply(self, values: Floats) -> Floats:
        shape = values.shape[1:]
        return np.asarray((values - np.reshape(self.mean, shape)) / np.reshape(self.spread, shape))

    def undo(self, values: Floats) -> Floats:
        shape = values.shape[1:]
        return np.asarray(values * np.reshape(self.spread, shape) + np.reshape(self.mean, shape))
