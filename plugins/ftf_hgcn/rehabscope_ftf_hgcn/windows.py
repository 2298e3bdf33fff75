"""The network's input: short windows of every joint's place, velocity and bone direction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rehabscope.geometry import unit
from rehabscope.motion import Floats
from rehabscope.networks.inputs import from_the_front, sampled
from rehabscope.networks.scope import seen
from rehabscope.plugin import Performance
from rehabscope.series import bridged, lowpass
from rehabscope_ftf_hgcn.topology import Skeleton

CHANNELS = 9
LEAST_SPREAD = 0.2  # in bone lengths, bone lengths a second, and of a unit vector
_CUTOFF_HZ = 2.0  # half the rate of the frames that are kept, so that jitter is not taken for movement


def channels(performance: Performance, skeleton: Skeleton, anchors: Sequence[str]) -> Floats:
    """(frames, joints, CHANNELS) over a set. Gaps are bridged, and a joint that hardly shows is NaN throughout.

    The paper gives positions alone. With few frames a window, velocity says what happened between them.
    """
    rate_hz = performance.kinematics.rate_hz
    places = lowpass(bridged(from_the_front(performance, skeleton.joints, anchors)), rate_hz, _CUTOFF_HZ)
    places[:, ~seen(performance, skeleton.joints)] = np.nan
    velocities = np.diff(places, axis=0, prepend=places[:1]) * rate_hz
    parents = {child: parent for parent, child in reversed(skeleton.bones)}
    directions = unit(places - places[:, [skeleton.joints.index(parents.get(j, j)) for j in skeleton.joints]])
    return np.concatenate([places, velocities, directions], axis=-1)


@dataclass(frozen=True, eq=False)
class Clip:
    """A set's standardised channels, from which windows are cut."""

    values: Floats
    rate_hz: float
    window_s: float
    frames: int  # of a window

    def windows(self, places: Floats) -> Floats:
        """(windows, frames, joints, CHANNELS). A place is from 0, the set's start, to 1, its end.

        A set shorter than a window is stretched to fill it. Missing values become zero, as in the paper.
        """
        span = min(self.window_s * self.rate_hz, len(self.values) - 1)
        at = places[:, None] * (len(self.values) - 1 - span) + np.linspace(0, span, self.frames)
        return np.nan_to_num(sampled(self.values, at)).astype(np.float32)

    def cover(self) -> Floats:
        """Windows over the whole set, each overlapping the next by about half."""
        count = math.ceil(2 * len(self.values) / self.rate_hz / self.window_s) - 1
        return self.windows(np.linspace(0, 1, max(count, 1)))
