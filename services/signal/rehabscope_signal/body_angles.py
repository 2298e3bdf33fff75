"""The clinical angles of the limbs and trunk. docs/angles.md states the conventions."""

from dataclasses import dataclass

import numpy as np

from rehabscope.geometry import across, angle_between, bearing, unit
from rehabscope.joints import LIMBS, SIDES
from rehabscope.motion import Floats
from rehabscope_signal.skeleton import columns

UP = np.array([0.0, -1, 0])


@dataclass(frozen=True, eq=False)
class TrunkAxes:
    up: Floats
    left: Floats
    forward: Floats


def trunk_axes(limbs: Floats) -> TrunkAxes:
    """From positions of shape (frames, 12, 3). Where the hips are not seen, the trunk is taken to be upright."""
    shoulders, hips = limbs[:, columns("shoulder")], limbs[:, columns("hip")]
    spine = (shoulders - hips).sum(axis=1)
    one_flank = np.fmax(*(shoulders - hips).transpose(1, 0, 2))  # from the side, the far one may be missing
    up = unit(np.where(np.isnan(spine), np.where(np.isnan(one_flank), UP, one_flank), spine))
    left = across(shoulders[:, 0] - shoulders[:, 1], up)
    return TrunkAxes(up, left, np.cross(left, up))


def body_angles(limbs: Floats) -> dict[str, Floats]:
    """Each angle is NaN where a joint that it needs is."""
    at = dict(zip(LIMBS, limbs.transpose(1, 0, 2), strict=True))
    trunk = trunk_axes(limbs)
    angles = {}
    for side, outwards in zip(SIDES, (trunk.left, -trunk.left), strict=True):
        shoulder, elbow, wrist, hip, knee, ankle = (
            at[f"{side}_{part}"] for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        )
        angles[f"{side}_shoulder_elevation"] = angle_between(elbow - shoulder, -trunk.up)
        angles[f"{side}_shoulder_plane"] = bearing(elbow - shoulder, outwards, trunk.forward)
        angles[f"{side}_elbow_flexion"] = angle_between(elbow - shoulder, wrist - elbow)
        angles[f"{side}_hip_flexion"] = bearing(knee - hip, -trunk.up, trunk.forward)
        angles[f"{side}_knee_flexion"] = angle_between(knee - hip, ankle - knee)

    shoulders, hips, ankles = (limbs[:, columns(part)] for part in ("shoulder", "hip", "ankle"))
    spine, legs = (shoulders - hips).mean(axis=1), (hips - ankles).mean(axis=1)
    left = across(hips[:, 0] - hips[:, 1], np.broadcast_to(UP, spine.shape))
    forward = np.cross(left, UP)
    angles["trunk_flexion"] = bearing(spine, UP, forward)
    angles["trunk_side_bend"] = 90 - angle_between(spine, left)
    angles["trunk_rotation"] = -bearing(shoulders[:, 0] - shoulders[:, 1], left, forward)
    angles["pelvis_sway"] = 90 - angle_between(legs, left)
    return angles


def camera_bearing(limbs: Floats) -> Floats:
    """Where the camera, at the origin, stands: 0 in front of the person, 90 at their left."""
    trunk = trunk_axes(limbs)
    return bearing(-limbs[:, columns("shoulder")].mean(axis=1), trunk.forward, trunk.left)
