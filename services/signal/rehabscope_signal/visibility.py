"""Decides which joints were really seen. A pose network places all of them, seen or not."""

import numpy as np

from rehabscope.motion import Floats, Mask, Track
from rehabscope.series import lowpass

# Tools that leave out what they cannot find give the height of a heat map, which is low even for a
# joint in plain view. BlazePose and Kinect give the chance that the joint is visible.
_LEAST_CONFIDENCE = {"openpose": 0.2, "openpifpaf": 0.2, "array": 0.2}
_LEAST_VISIBILITY = 0.5
SEEN = 0.5
"""The value of `plainness` from which a joint counts as seen."""


def in_frame(track: Track) -> Mask:
    """False where a joint lies beyond the picture, where the network can be sure of what it invented."""
    size = (track.capture.width_px, track.capture.height_px)
    if track.pixels is None or not all(size):
        return np.ones(track.confidence.shape, bool)
    return np.asarray(~((track.pixels < 0) | (track.pixels > size)).any(axis=-1))


def plainness(track: Track, rate_hz: float) -> Floats:
    """How plainly each joint shows in each frame, from 0 to 1."""
    least = _LEAST_CONFIDENCE.get(track.capture.source, _LEAST_VISIBILITY)
    found = np.isfinite(track.points[..., 0])
    steady = lowpass(np.where(found, track.confidence, np.nan), rate_hz, 2.0)  # so that a joint does not flicker
    return np.where(found & in_frame(track), (SEEN + (steady / least - 1)).clip(0, 1), 0).astype(np.float32)
