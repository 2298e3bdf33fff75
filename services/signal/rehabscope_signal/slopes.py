"""How far each bone points along the line of sight, before any fit: the pose network's depth, joined with the prior."""

from dataclasses import dataclass

import numpy as np

from rehabscope.geometry import unit
from rehabscope.motion import Floats
from rehabscope_signal.posture_prior import likely_slopes
from rehabscope_signal.skeleton import ENDS, KINDS, SLOPES, STARTS, TYPICAL_M

# On the four balance views, BlazePose's depth along a bone is out by 0.10 m, and its errors correlate 0.7 with the
# prior's. It then deserves the weight of an independent hint with this error.
_HINT_M = 0.15


@dataclass(frozen=True, eq=False)
class Slopes:
    likely: Floats  # (frames, SLOPES). A bone's slope is the sine of its tilt out of the picture, positive away
    spread: Floats  # its standard deviation


def bone_slopes(pixels: Floats, hints: Floats | None) -> Slopes:
    """`pixels` has the limbs and the nose, where seen. `hints` are a network's rough 3D positions of the limbs."""
    prior, spread = likely_slopes(pixels)
    if hints is None:
        return Slopes(prior, spread)
    hinted = unit(hints[:, ENDS] - hints[:, STARTS])[..., 2]
    hinted = np.where(np.isnan(hinted) @ (SLOPES.T != 0), np.nan, np.nan_to_num(hinted) @ SLOPES.T)
    weight = np.where(np.isnan(hinted), 0, spread**2 / (spread**2 + SLOPES**2 @ (_HINT_M / TYPICAL_M[KINDS]) ** 2))
    weight, hinted = weight.astype(np.float32), np.nan_to_num(hinted).astype(np.float32)
    return Slopes(prior + weight * (hinted - prior), spread * np.sqrt(1 - weight))
