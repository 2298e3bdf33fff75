"""A rough depth for sources that give only image points, to stand in for a network's hint.

Foreshortening says how far a bone points along the line of sight. Anatomy says which way: arms and
thighs are raised forwards or outwards, and shanks fold backwards.
"""

import numpy as np

from rehabscope.geometry import length
from rehabscope.joints import LIMBS
from rehabscope.motion import Floats
from rehabscope.series import bridged, median, quantile
from rehabscope_signal.skeleton import ENDS, KINDS, STARTS, TYPICAL_M, bones, columns

_LIKELY = {"upper_arm": (1.0, 0.7), "forearm": (1.0, -0.2), "thigh": (1.0, 0.2), "shank": (-1.0, 0.0)}
"""The way a bone leaves the picture's plane, as (forwards, outwards)."""
_FULL_LENGTH = 0.9  # the quantile of a bone's apparent length that is taken as its true one


def guess_positions(pixels: Floats, nose: Floats) -> Floats:
    """From the limbs' pixels, (frames, 12, 2), to positions in metres."""
    spans = length(pixels[:, ENDS] - pixels[:, STARTS])
    longest = np.array([quantile(spans[:, kind == KINDS], _FULL_LENGTH) for kind in range(len(TYPICAL_M))])
    px_per_m = quantile(longest / TYPICAL_M, 0.75)
    flat = np.nan_to_num(bridged(pixels) / px_per_m)
    # A bone that looks short throughout is more likely foreshortened throughout, as a seated thigh is.
    full = np.fmax(longest / px_per_m, 0.9 * TYPICAL_M)
    hidden = np.sqrt((full[KINDS] ** 2 - np.nan_to_num(bridged(spans / px_per_m)) ** 2).clip(0))
    hidden[:, np.isnan(spans).all(axis=0)] = 0

    left, right = columns("shoulder")
    frontal = np.nan_to_num((flat[:, left, 0] - flat[:, right, 0]) / full[KINDS[bones("shoulders")]]).clip(-1, 1)
    if np.isnan(spans[:, bones("shoulders")]).all():
        frontal[:] = 0
    # The nose is ahead of the shoulders. Somebody who faces the picture's right has their left side further away.
    ahead = np.nan_to_num(
        median(
            nose[:, 0]
            - np.fmax(pixels[:, left, 0], pixels[:, right, 0]) / 2
            - np.fmin(pixels[:, left, 0], pixels[:, right, 0]) / 2
        )
    )
    leftwards = np.sign(ahead) * np.sqrt(1 - frontal**2)  # the depth of a step to the person's left

    depth = np.zeros(pixels.shape[:2])
    for part, kind in (("shoulder", "shoulders"), ("hip", "hips")):
        depth[:, columns(part)] = np.outer(leftwards, [0.5, -0.5]) * full[KINDS[bones(kind)]]
    for kind, (forwards, outwards) in _LIKELY.items():
        for bone in bones(kind):
            side = 1 if LIMBS[STARTS[bone]].startswith("left") else -1
            way = np.tanh(4 * (-frontal * forwards + leftwards * outwards * side))
            depth[:, ENDS[bone]] = depth[:, STARTS[bone]] + way * hidden[:, bone]
    return np.concatenate([flat, depth[..., None]], axis=-1)
