"""Repairs the moments in which a pose network or a sensor confuses left and right."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rehabscope.geometry import length
from rehabscope.joints import both, hand, opposite
from rehabscope.motion import Floats, Track

# The joints that show a swap, and the joints that go with them.
_ARMS = both("shoulder", "elbow", "wrist"), (*both("thumb", "index", "little"), *hand("left"), *hand("right"))
_LEGS = both("hip", "knee", "ankle"), both("heel", "toe", "little_toe")
_CLEARLY_NEARER = 0.5  # swapped, the joints move less than this share of what they move as labelled
_LONGEST_S = 1.0  # a change that lasts longer may be the right way round
_LONGEST_GAP_S = 0.3  # unseen for longer, a person may really have turned


def unswapped(track: Track) -> Track:
    """Limbs that change places for less than a second are taken to have stayed where they were."""
    for telling, following in (_ARMS, _LEGS):
        limbs = track.select(telling)
        points = limbs.positions if limbs.pixels is None else limbs.pixels
        assert points is not None
        if (swapped := _swapped_frames(points, track.times)).size:
            paired = {name for name in (*telling, *following) if opposite(name) in track.joints}
            other = track.select([opposite(name) if name in paired else name for name in track.joints])
            arrays: dict[str, Any] = {}
            for name in ("confidence", "pixels", "positions"):
                if (values := getattr(track, name)) is not None:
                    arrays[name] = values.copy()
                    arrays[name][swapped] = getattr(other, name)[swapped]
            track = replace(track, **arrays)
    return track


def _swapped_frames(points: Floats, times: Floats) -> NDArray[np.intp]:
    """`points` holds left and right in turn. Flips divide time into stretches, and the long ones are believed."""
    frames = np.flatnonzero(np.isfinite(points).any(axis=(1, 2)))
    points, times = points[frames], times[frames]
    crossed = points[:, np.arange(points.shape[1]) ^ 1]
    kept, changed = length(points[1:] - points[:-1]), length(crossed[1:] - points[:-1])
    known = np.isfinite(kept + changed)
    flips = changed.sum(1, where=known) < _CLEARLY_NEARER * kept.sum(1, where=known)
    flips &= np.diff(times) <= _LONGEST_GAP_S
    if not flips.any():
        return frames[:0]
    lasts_s = np.diff([times[0], *times[1:][flips], times[-1]])
    believed = np.flatnonzero((lasts_s > _LONGEST_S) | (lasts_s == lasts_s.max()))
    stretch = np.r_[0, np.cumsum(flips)]
    latest_believed = believed[(np.searchsorted(believed, stretch, side="right") - 1).clip(0)]
    return np.asarray(frames[(stretch - latest_believed) % 2 == 1])
