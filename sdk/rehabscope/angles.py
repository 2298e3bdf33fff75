"""The names of the clinical angles. docs/angles.md defines them."""

from rehabscope.joints import SIDES, both

BODY_ANGLES = ("shoulder_elevation", "elbow_flexion", "hip_flexion", "knee_flexion")
HAND_ANGLES = ("wrist_flexion", "forearm_rotation", "finger_closure")
TRUNK_ANGLES = ("trunk_flexion", "trunk_side_bend", "trunk_rotation", "pelvis_sway")
ANGLES = (*both(*BODY_ANGLES, "shoulder_plane", *HAND_ANGLES), *TRUNK_ANGLES)


def sided(angle: str, side: str) -> str:
    """The name of one side's angle. The trunk has no sides."""
    return angle if angle in TRUNK_ANGLES else f"{side}_{angle}"


def sides_of(angle: str) -> tuple[str, ...]:
    return ("",) if angle in TRUNK_ANGLES else SIDES


def joint_of(angle: str) -> str:
    """`joint_of("elbow_flexion")` is `"elbow"`."""
    return angle.partition("_")[0]


def in_words(name: str) -> str:
    return name.replace("_", " ")
