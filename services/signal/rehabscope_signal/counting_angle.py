"""The curve on which repetitions are counted. Only its shape matters, so it may be rougher than a reported angle."""

import numpy as np

from rehabscope.geometry import across, bearing, dot, unit
from rehabscope.joints import LIMBS, both
from rehabscope.motion import Floats, Kinematics, Track
from rehabscope.series import median
from rehabscope_signal.body_angles import UP, body_angles
from rehabscope_signal.hand_angles import hand_axes

_LEG_M = 0.8  # from hip to ankle in a person of 1.70 m
_MOSTLY = 0.8  # of the frames in which the hips are seen


def counting_angle(kinematics: Kinematics, limbs: Floats, name: str, frames: slice) -> Floats:
    """NaN outside `frames`. It includes the values that are too uncertain to report."""
    angle = np.full(len(limbs), np.nan)
    if name == "trunk_rotation":
        angle[frames] = _shoulders_turn(limbs[frames])
    elif name in (rough := body_angles(limbs[frames])):
        angle[frames] = rough[name]
    elif name in kinematics.angles:
        angle[frames] = kinematics.angles[name][frames]
    side, _, kind = name.partition("_")
    if kind in ("wrist_flexion", "forearm_rotation") and np.isnan(limbs[frames]).all():
        angle[frames] = _hand_turn(kinematics.body, side, kind, frames)
    if name == "pelvis_sway":
        shift = _hips_shift(limbs[frames])
        if np.isfinite(angle).sum() < _MOSTLY * np.isfinite(shift).sum():  # the feet are hidden, but planted
            angle[frames] = shift
    return angle


def _shoulders_turn(limbs: Floats) -> Floats:
    """Against the room, not the pelvis: sensors and networks both turn the hips along with the shoulders."""
    left, right = _pair(limbs, "shoulder")
    usual = _level(left - right)
    return -bearing(left - right, usual, np.cross(usual, UP))


def _hips_shift(limbs: Floats) -> Floats:
    left, right = _pair(limbs, "hip")
    sideways = dot((left + right) / 2, _level(left - right))
    return np.degrees(np.arctan((sideways - median(sideways)) / _LEG_M))


def _hand_turn(body: Track, side: str, kind: str, frames: slice) -> Floats:
    """In a close-up, how far the hand has turned from its usual direction. The forearm is taken to be still."""
    along, thumbwards, palm = (axis[frames] for axis in hand_axes(body, side))
    # Flexion takes the knuckles the way that the palm faces, and supination takes the thumb the other way.
    pointer, towards = (along, palm) if kind == "wrist_flexion" else (thumbwards, -palm)
    hinge = unit(np.nansum(np.cross(pointer, towards), axis=0))
    usual = across(np.nansum(pointer, axis=0), hinge)
    return bearing(pointer, usual, np.cross(hinge, usual))


def _pair(limbs: Floats, part: str) -> list[Floats]:
    return [limbs[:, LIMBS.index(joint)] for joint in both(part)]


def _level(vectors: Floats) -> Floats:
    """Their usual direction along the floor."""
    return unit(np.array([median(vectors[:, 0]), 0, median(vectors[:, 2])]))
