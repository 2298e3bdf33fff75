"""The body's posture in each frame, free of its size, its place in the room and the side that leads."""

from functools import cache

import numpy as np

from rehabscope.geometry import angle_between, length, unit
from rehabscope.joints import LIMBS, SIDES
from rehabscope.motion import Floats, Kinematics
from rehabscope.series import lowpass, median, middle

_BONES = {
    "arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
    "thigh": ("hip", "knee"),
    "shank": ("knee", "ankle"),
}
_AXES = ("out", "up", "forward")
_CUTOFF_HZ = 3.0


def facing(kinematics: Kinematics, frames: slice) -> dict[str, Floats]:
    """The limbs' joints in axes that are to the person's usual left, up, and their usual forwards."""
    points = np.stack([kinematics.body.position(joint)[frames] for joint in LIMBS], axis=1)
    points = lowpass(points, kinematics.rate_hz, _CUTOFF_HZ)
    across = middle(unit(points[:, 0] - points[:, 1]))
    bearing = np.nan_to_num(median(np.radians(kinematics.camera_bearing[frames])))
    turn = np.arctan2(across[2], across[0]) if np.isfinite(across).all() else -bearing
    points = points @ np.array([[np.cos(turn), 0, np.sin(turn)], [0, -1, 0], [np.sin(turn), 0, -np.cos(turn)]]).T
    return dict(zip(LIMBS, points.swapaxes(0, 1), strict=True))


def signals(kinematics: Kinematics, frames: slice) -> dict[str, Floats]:
    """Directions of the bones, angles, and places in trunk lengths. "lead" is the side that moves more."""
    at = facing(kinematics, frames)

    @cache
    def bone(side: str, name: str) -> Floats:
        return unit(at[f"{side}_{_BONES[name][1]}"] - at[f"{side}_{_BONES[name][0]}"])

    lead, other = sorted(SIDES, key=lambda side: -sum(np.nansum(_reach(bone(side, name))) for name in _BONES))
    mirror = np.array([1 if lead == "left" else -1, 1, 1])

    @cache
    def centre(part: str) -> Floats:
        return middle(np.stack([at[f"{side}_{part}"] for side in SIDES]))

    trunk = np.nan_to_num(median(length(centre("shoulder") - centre("hip"))), nan=0.5)
    vectors = {
        **{f"lead {name}": bone(lead, name) * mirror for name in _BONES},
        **{f"other {name}": bone(other, name) * mirror * [-1, 1, 1] for name in _BONES},
        "trunk": unit(centre("shoulder") - centre("hip")) * mirror,
        **{f"{part}s": unit(at[f"{lead}_{part}"] - at[f"{other}_{part}"]) * mirror for part in ("shoulder", "hip")},
        **{
            f"{part} gap": (at[f"{lead}_{part}"] - at[f"{other}_{part}"]) * mirror / trunk
            for part in ("wrist", "knee", "ankle")
        },
        "stance": (centre("hip") - centre("ankle")) * mirror / trunk,
        "pelvis": (centre("hip") - middle(centre("hip"))) * mirror / trunk,
    }
    found = {f"{name} {axis}": own[:, place] for name, own in vectors.items() for place, axis in enumerate(_AXES)}
    for role, side in (("lead", lead), ("other", other)):
        for joint, upper, lower in (("elbow", "arm", "forearm"), ("knee", "thigh", "shank")):
            found[f"{role} {joint}"] = np.radians(angle_between(bone(side, upper), bone(side, lower)))
    return found


def _reach(path: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(path) - np.fmin.reduce(path))
