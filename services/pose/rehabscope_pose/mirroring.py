"""Takes the networks' left-right bias out of a track whose every other frame was seen in a mirror.

The bias changes sign with the mirror, so in such a track it alternates from frame to frame, which
no movement does. It is estimated as that alternating part, and subtracted.
"""

from dataclasses import replace

import numpy as np

from rehabscope.motion import Floats, Track
from rehabscope_pose.following import is_mirrored

_NEIGHBOURS = (-2, -1, 1, 2)
_GROUPS = 8  # of joints, taken one after another to bound the memory
_POOLING = np.array([1.0, 2, 3, 2, 1])  # the bias follows the posture, so neighbouring frames share it


def unbiased(track: Track) -> Track:
    signs = np.where([is_mirrored(frame) for frame in range(len(track.times))], -1, 1).astype(np.float32)
    scene = np.searchsorted(track.capture.cuts_s, track.times, side="right")

    def corrected(values: Floats | None) -> Floats | None:
        if values is None:
            return None
        groups = np.array_split(values, _GROUPS, axis=1)
        return np.concatenate([own - _bias(own, track.times, scene, signs[:, None, None]) for own in groups], axis=1)

    return replace(track, pixels=corrected(track.pixels), positions=corrected(track.positions))


def _shifted(values: Floats, by: int) -> Floats:
    padded = np.pad(values, [(2, 2)] + [(0, 0)] * (values.ndim - 1), constant_values=np.nan)
    return padded[2 + by : 2 + by + len(values)]


def _bias(values: Floats, times: Floats, scene: np.ndarray, signs: Floats) -> Floats:
    """A cubic through the four neighbours predicts the movement; what it misses is the alternation."""
    offsets = {
        step: np.where(_shifted(scene.astype(float), step) == scene, _shifted(times, step) - times, np.nan)
        for step in _NEIGHBOURS
    }
    miss, gain = values.copy(), np.ones_like(signs)
    for step, offset in offsets.items():
        lagrange = np.prod([other / (other - offset) for at, other in offsets.items() if at != step], axis=0)
        weight = lagrange.astype(np.float32)[:, None, None]
        miss -= weight * _shifted(values, step)
        gain -= weight * (-1) ** abs(step)
    estimate = signs * miss / gain
    total, count = np.zeros_like(values), np.zeros_like(values)
    for step, share in enumerate(_POOLING.tolist(), -2):
        near = _shifted(estimate, step)
        total += share * np.nan_to_num(near)
        count += share * np.isfinite(near)
    return np.asarray(signs * total / np.maximum(count, 1))
