"""The names of the clinical angles. docs/angles.md defines them."""

from rehabscope.joints import SIDES, both

BODY_ANGLES = ("shoulder_elevation", "elbow_flexion", "hip_flexion", "knee_flexion")
HAND_ANGLES = ("wrist_flexion", "forearm_rotation", "finger_closure")
TRUNK_ANGLES = ("trunk_flexion", "trunk_side_bend", "trunk_rotation", "pelvis_sway")
JOINTS_OF = {
    "shoulder_elevation": ("shoulder", "elbow"),
    "shoulder_plane": ("shoulder", "elbow"),
    "elbow_flexion": ("shoulder", "elbow", "wrist"),
    "hip_flexion": ("shoulder", "hip", "knee"),
    "knee_flexion": ("hip", "knee", "ankle"),
    "wrist_flexion": ("elbow", "wrist", "hand_base"),
    "forearm_rotation": ("shoulder", "elbow", "wrist", "hand_base"),
    "finger_closure": ("hand_base",),
    "trunk_flexion": ("shoulder", "hip"),
    "trunk_side_bend": ("shoulder", "hip"),
    "trunk_rotation": ("shoulder", "hip"),
    "pelvis_sway": ("hip", "ankle"),
}
"""The joints that must be seen for each angle."""

ANGLES = (*both(*BODY_ANGLES, "shoulder_plane", *HAND_ANGLES), *TRUNK_ANGLES)


def sided(angle: str, side: str) -> str:
    """The name of one side's angle. The trunk has no sides."""
    return angle if angle in TRUNK_ANGLES else f"{side}_{angle}"


def sides_of(angle: str) -> tuple[str, ...]:
    return ("",) if angle in TRUNK_ANGLES else SIDES


def joint_of(angle: str) -> str:
    """`joint_of("elbow_flexion")` is `"elbow"`."""
    part = angle.partition("_")[0]
    return "hand" if part == "finger" else part


def in_words(name: str) -> str:
    return name.replace("_", " ")
