"""Wrist flexion, forearm rotation and finger closure. docs/angles.md states the conventions."""

import numpy as np

from rehabscope.geometry import across, angle_between, bearing, unit
from rehabscope.joints import LIMBS, SIDES, hand
from rehabscope.motion import Floats, Track
from rehabscope.series import running_median
from rehabscope_signal.body_angles import trunk_axes

_FINGERS = np.array([[0, *range(first, first + 4)] for first in (5, 9, 13, 17)])  # from the hand's base to each tip
_POSSIBLE_DEG = 120.0  # either way; the normal limit is 80°
_STRAIGHT_ELBOW = 0.35  # the sine of the flexion below which the trunk, more than the elbow, gives the hinge


def hand_angles(body: Track) -> dict[str, Floats]:
    limbs = body.paths(LIMBS)
    trunk_left = trunk_axes(limbs).left
    angles = {}
    for side, outwards in zip(SIDES, (1, -1), strict=True):
        if hand(side)[0] not in body.joints:
            continue
        points = body.paths(hand(side))
        finger_bones = np.diff(points[:, _FINGERS], axis=2)
        bends = angle_between(finger_bones[:, :, :-1], finger_bones[:, :, 1:])
        angles[f"{side}_finger_closure"] = bends.sum(axis=2).mean(axis=1)

        shoulder, elbow, wrist = (body.position(f"{side}_{part}") for part in ("shoulder", "elbow", "wrist"))
        forearm = unit(wrist - elbow)
        along, thumbwards, palm = hand_axes(body, side)
        angles[f"{side}_wrist_flexion"] = _steady(-bearing(forearm, along, palm))

        hinge = across(np.cross(forearm, unit(elbow - shoulder)) + _STRAIGHT_ELBOW * trunk_left, forearm)
        angles[f"{side}_forearm_rotation"] = _steady(bearing(thumbwards, np.cross(forearm, hinge), outwards * hinge))
    return angles


def hand_axes(body: Track, side: str) -> tuple[Floats, Floats, Floats]:
    """Towards the knuckles, towards the thumb, and out of the palm."""
    base, *knuckles = (body.position(hand(side)[point]) for point in (0, *_FINGERS[:, 1]))
    along = unit(np.mean(knuckles, axis=0) - base)
    thumbwards = across(knuckles[0] - knuckles[-1], along)
    return along, thumbwards, (1 if side == "left" else -1) * np.cross(along, thumbwards)


def _steady(angle: Floats) -> Floats:
    """Seen edge-on, a hand flips over for a frame or two. A running median takes that out."""
    return np.where(np.abs(angle) <= _POSSIBLE_DEG, running_median(angle, 7), np.nan)
