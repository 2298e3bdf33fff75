"""Repairs the moments in which a pose network or a sensor confuses left and right."""

from dataclasses import replace

import numpy as np

from rehabscope.geometry import length
from rehabscope.joints import both, hand, opposite
from rehabscope.motion import Floats, Track

# The joints that show a swap, and the joints that go with them.
_ARMS = both("shoulder", "elbow", "wrist"), (*both("thumb", "index", "little"), *hand("left"), *hand("right"))
_LEGS = both("hip", "knee", "ankle"), both("heel", "toe", "little_toe")
_CLEARLY_NEARER = 0.5  # swapped, the joints move less than this share of what they move as labelled
_LONGEST_S = 1.0


def unswapped(track: Track) -> Track:
    """Limbs that change places, and within a second change back, are taken to have stayed where they were."""
    for telling, following in (_ARMS, _LEGS):
        limbs = track.select(telling)
        points = limbs.positions if limbs.pixels is None else limbs.pixels
        assert points is not None
        if (swapped := _swapped_frames(points, track.times)).size:
            paired = {name for name in (*telling, *following) if opposite(name) in track.joints}
            other = track.select([opposite(name) if name in paired else name for name in track.joints])
            arrays = {}
            for name in ("confidence", "pixels", "positions"):
                if (values := getattr(track, name)) is not None:
                    arrays[name] = values.copy()
                    arrays[name][swapped] = getattr(other, name)[swapped]
            track = replace(track, **arrays)
    return track


def _swapped_frames(points: Floats, times: Floats) -> np.ndarray:
    """`points` holds left and right in turn."""
    crossed = points[:, np.arange(points.shape[1]) ^ 1]
    kept, changed = length(points[1:] - points[:-1]), length(crossed[1:] - points[:-1])
    known = np.isfinite(kept + changed)
    flips = (1 + np.flatnonzero(changed.sum(1, where=known) < _CLEARLY_NEARER * kept.sum(1, where=known))).tolist()
    swapped = np.zeros(len(points), bool)
    place = 0
    while place + 1 < len(flips):
        there, back = flips[place : place + 2]
        brief = times[back] - times[there] <= _LONGEST_S
        swapped[there:back] = brief
        place += 2 if brief else 1
    return np.flatnonzero(swapped)
