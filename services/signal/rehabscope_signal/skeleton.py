"""The body that is fitted: twelve joints, and the distances that hold them together."""

from dataclasses import dataclass

import numpy as np

from rehabscope.joints import LIMBS, SIDES


@dataclass(frozen=True)
class Span:
    """A kind of distance between joints. Left and right share one length."""

    ends: tuple[tuple[str, str], ...]
    typical_m: float  # for a person of 1.70 m, between the points that pose networks mark
    give_m: float  # how much it really changes: shoulders shrug and spines bend, bones do not


def _each_side(upper: str, lower: str) -> tuple[tuple[str, str], ...]:
    return tuple((f"{side}_{upper}", f"{side}_{lower}") for side in SIDES)


SPANS = {
    "upper_arm": Span(_each_side("shoulder", "elbow"), 0.275, 0.0),
    "forearm": Span(_each_side("elbow", "wrist"), 0.245, 0.0),
    "thigh": Span(_each_side("hip", "knee"), 0.40, 0.0),
    "shank": Span(_each_side("knee", "ankle"), 0.385, 0.0),
    "flank": Span(_each_side("hip", "shoulder"), 0.50, 0.02),
    "shoulders": Span((("right_shoulder", "left_shoulder"),), 0.33, 0.03),
    "hips": Span((("right_hip", "left_hip"),), 0.20, 0.02),
}

# One entry for each bone, as indices into LIMBS and into SPANS.
STARTS, ENDS = np.array([[LIMBS.index(joint) for joint in ends] for s in SPANS.values() for ends in s.ends]).T
KINDS = np.array([kind for kind, span in enumerate(SPANS.values()) for _ in span.ends])
TYPICAL_M = np.array([span.typical_m for span in SPANS.values()])
GIVE_M = np.array([span.give_m for span in SPANS.values()])


def columns(*parts: str) -> list[int]:
    """Where both sides' joints stand in LIMBS."""
    return [LIMBS.index(f"{side}_{part}") for part in parts for side in SIDES]


def bones(*kinds: str) -> list[int]:
    return [bone for kind in kinds for bone in np.flatnonzero(list(SPANS).index(kind) == KINDS).tolist()]


HINGES = np.array([bones("upper_arm", "thigh"), bones("forearm", "shank")])
"""The bones above and below each elbow and knee."""
SLOPES = np.vstack([np.eye(len(KINDS)), np.eye(len(KINDS))[HINGES[1]] - np.eye(len(KINDS))[HINGES[0]]])
"""From the bones' slopes to those and their differences at the hinges. A limb that looks straight may slope by
any amount, but its two bones probably slope alike."""
