"""A hand's 21 points at the end of a simulated forearm."""

from dataclasses import dataclass, replace

import numpy as np

from rehabscope.geometry import across, unit
from rehabscope.joints import hand
from rehabscope.motion import Floats
from rehabscope.testkit.body import Motion, turned

# As fractions of standing height.
_PALM, _BONES = 0.053, (0.025, 0.015, 0.012)
_KNUCKLES = (0.014, 0.004, -0.006, -0.016)  # towards the thumb, from the index to the little finger
_THUMB = ((0.012, 0.014), (0.028, 0.026), (0.042, 0.033), (0.054, 0.037))  # along the hand, and to its side


@dataclass(frozen=True, eq=False)
class Hand:
    """In degrees for each frame, with the signs of docs/angles.md."""

    rotation: Floats
    wrist: Floats
    deviation: Floats  # towards the thumb
    closure: Floats  # shared evenly by a finger's three joints


def with_hand(motion: Motion, side: str, posture: Hand, height_m: float) -> Motion:
    shoulder, elbow, wrist = (motion.position(f"{side}_{part}") for part in ("shoulder", "elbow", "wrist"))
    forearm, outwards = unit(wrist - elbow), 1 if side == "left" else -1
    hinge = across(np.cross(forearm, unit(elbow - shoulder)) + np.array([0.35, 0, 0]), forearm)
    thumbwards, _ = turned(np.cross(forearm, hinge), outwards * hinge, posture.rotation)
    along, palm = turned(forearm, outwards * np.cross(forearm, thumbwards), posture.wrist)
    along, thumbwards = turned(along, thumbwards, posture.deviation)
    points = [0 * along, *(ahead * along + aside * thumbwards for ahead, aside in _THUMB)]
    for aside in _KNUCKLES:
        points.append(_PALM * along + aside * thumbwards)
        for joint, bone in enumerate(_BONES, 1):
            points.append(points[-1] + bone * turned(along, palm, joint * posture.closure / 3)[0])
    positions = wrist[:, None] + height_m * np.stack(points, axis=1)
    angles = {"forearm_rotation": posture.rotation, "wrist_flexion": posture.wrist, "finger_closure": posture.closure}
    return replace(
        motion,
        joints=(*motion.joints, *hand(side)),
        positions=np.concatenate([motion.positions, positions], axis=1),
        angles={**motion.angles, **{f"{side}_{name}": values for name, values in angles.items()}},
    )
