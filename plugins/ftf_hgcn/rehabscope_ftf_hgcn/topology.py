"""The hand-made graphs of "Topology construction" (equations 1 to 5), for any skeleton."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rehabscope.joints import SIDES, both
from rehabscope.motion import Floats, Mask


@dataclass(frozen=True)
class Skeleton:
    joints: tuple[str, ...]
    bones: tuple[tuple[str, str], ...]
    limb_ends: tuple[str, ...]  # the paper's primary distal nodes


# One body for every source: each chain runs outwards from a joint that an earlier chain holds.
_AXIS = (("pelvis", "spine_mid", "spine_shoulder", "neck", "head", "nose"),)
_ARMS = (
    ("spine_shoulder", "shoulder", "elbow", "wrist", "palm", "fingertips"),
    *(("palm", digit) for digit in ("thumb", "index", "little")),
)
_LEGS = (("pelvis", "hip", "knee", "ankle", "toe"), ("ankle", "heel"), ("ankle", "little_toe"))


def _parents(chains: Sequence[Sequence[str]], side: str = "") -> dict[str, str]:
    def named(part: str) -> str:
        return part if part in _AXIS[0] else f"{side}_{part}"

    return {named(child): named(parent) for chain in chains for parent, child in pairwise(chain)}


_LIMB_PARENTS = _parents(_ARMS + _LEGS, "left") | _parents(_ARMS + _LEGS, "right")
_PARENTS = _parents(_AXIS) | _parents([("nose", "eye", "ear")], "left") | _parents([("nose", "eye", "ear")], "right")
_PARENTS |= _LIMB_PARENTS

BODY_JOINTS = ("pelvis", *_PARENTS)
"""The joints that `skeleton_of` can place: all but the points of the fingers."""


def skeleton_of(joints: Sequence[str]) -> Skeleton:
    """The body with only these joints, such as Kinect's 25 or BlazePose's. Each hangs on its nearest ancestor."""
    if unknown := [joint for joint in joints if joint not in BODY_JOINTS]:
        raise ValueError(f"expected joints of the body, got {unknown}")

    def ancestor(joint: str) -> str | None:
        parent = _PARENTS.get(joint)
        return parent if parent is None or parent in joints else ancestor(parent)

    bones = [(parent, joint) for joint in joints if (parent := ancestor(joint))]
    inner = {parent for parent, _ in bones}
    ends = tuple(joint for joint in joints if joint in _LIMB_PARENTS and joint not in inner)
    if "spine_shoulder" not in joints:  # with no spine, the shoulders and hips frame the trunk
        frame = [both("shoulder"), both("hip"), *((f"{side}_hip", f"{side}_shoulder") for side in SIDES)]
        frame += [("nose", shoulder) for shoulder in both("shoulder")]
        bones += [(first, second) for first, second in frame if first in joints and second in joints]
    return Skeleton(tuple(joints), tuple(bones), ends)


def _vicon_39() -> Skeleton:
    arm, leg = ("SHO", "UPA", "ELB", "FRM", "WRA", "WRB", "FIN"), ("THI", "KNE", "TIB", "ANK", "HEE", "TOE")
    joints = (
        *("LFHD", "RFHD", "LBHD", "RBHD", "C7", "T10", "CLAV", "STRN", "RBAK"),
        *(side + part for side in "LR" for part in arm),
        *("LASI", "RASI", "LPSI", "RPSI"),
        *(side + part for side in "LR" for part in leg),
    )
    axis = ("LBHD LFHD RFHD RBHD LBHD", "STRN CLAV C7 T10 RBAK", "LASI RASI RPSI LPSI LASI")
    limbs = (
        *("{0}BHD C7", "STRN {0}ASI", "T10 {0}PSI"),
        *("CLAV {0}SHO {0}UPA {0}ELB {0}FRM {0}WRA {0}FIN {0}WRB {0}FRM",),
        *("{0}ASI {0}THI {0}KNE {0}TIB {0}ANK {0}TOE {0}HEE {0}ANK",),
    )
    chains = (*axis, *(chain.format(side) for side in "LR" for chain in limbs))
    bones = tuple(bone for chain in chains for bone in pairwise(chain.split()))
    return Skeleton(joints, bones, ("LFIN", "RFIN", "LTOE", "RTOE"))


VICON_39 = _vicon_39()
"""Plug-in Gait's skin markers in UI-PRMD's order, for the network used on its own: the pipeline gives joint centres."""


def within(skeleton: Skeleton, bones: int) -> Mask:
    """Which two joints are at most this many bones apart."""
    linked = np.eye(len(skeleton.joints), dtype=bool)
    for first, second in skeleton.bones:
        linked[skeleton.joints.index(first), skeleton.joints.index(second)] = True
    return np.asarray(np.linalg.matrix_power(linked | linked.T, bones))


def distal_nodes(skeleton: Skeleton) -> Mask:
    """Equation 1: the ends of the limbs, and the joints next to them."""
    ends = [skeleton.joints.index(joint) for joint in skeleton.limb_ends]
    return np.asarray(within(skeleton, 1)[:, ends].any(axis=1))


def fused_topology(skeleton: Skeleton, distal: bool = True) -> Floats:
    """The subsets of equation 6, (subsets, joints, joints): neighbours of first and second order, then A_end."""
    graphs = [within(skeleton, 1), within(skeleton, 2) & ~within(skeleton, 1)]
    if distal:
        nodes = distal_nodes(skeleton)
        graphs += [np.diag(nodes), np.outer(nodes, nodes)]  # g_sc and g_fc: equations 2, 3 and 5
    return np.stack([_normalised(graph.astype(float)) for graph in graphs])


def _normalised(graph: Floats) -> Floats:
    """Stands for equation 4, which as printed inverts a singular matrix. This is equation 8's D^-1/2 g D^-1/2."""
    scale = np.maximum(graph.sum(axis=1), 1) ** -0.5
    return np.asarray(scale[:, None] * graph * scale)
