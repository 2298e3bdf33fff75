"""Turns named 3D markers into joint centres in our axes, and our joints into markers."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from rehabscope.errors import NothingToMeasure, UnreadableInput
from rehabscope.formats.numeric import coordinates
from rehabscope.joints import SIDES, VOCABULARY, both
from rehabscope.motion import Floats, Kinematics, Track
from rehabscope.v1 import Capture

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}

# For each joint, the markers whose middle it is, best first, without their side. The names are those of Plug-in
# Gait, Qualisys (after van Sint Jan), OpenCap and Pose2Sim. The last of the elbow, knee and ankle are on the skin.
_RECIPES = {
    "shoulder": "sjc shoulder sho saj sae acromion",
    "elbow": "ejc elbowlat+elbowmed lelbow+melbow hle+hme elb+melb elbow elb hle",
    "wrist": "wjc wristradius+wristulna lwrist+mwrist wra+wrb rsp+usp rsp+uhe wrist",
    "hip": "hjc hip",
    "knee": "kjc knee+mknee kne+knm kne+mkne fle+fme knee kne fle",
    "ankle": "ajc ankle+mankle ank+med ank+mank fal+tam ankle ank fal",
    "heel": "heel hee calc fcc",
    "toe": "bigtoe toe fm2 fm1",
    "little_toe": "smalltoe 5meta fm5",
    "index": "fin hm2",
    "little": "hm5",
}
_PELVIS_FRONT, _PELVIS_BACK = "asis asi ias", "psis psi ips"
_HEAD = "lfhd+rfhd+lbhd+rbhd lhdf+rhdf+lhdb+rhdb"
# From the middle of the front iliac spines, in distances between them (Bell, Pedersen and Brand 1990).
_HIP_BACK, _HIP_DOWN, _HIP_OUT = 0.19, 0.30, 0.36
_SHOULDER_DOWN = 0.17  # from the acromion, in distances between the two (Rab, Petuskey and Bagley 2002)
_INWARD_M = {"knee": 0.055, "ankle": 0.04}  # half an adult's joint, plus the marker's radius
_BONES = (("shoulder", "elbow"), ("elbow", "wrist"), ("shoulder", "hip"), ("hip", "knee"), ("knee", "ankle"))
_BONE_M = (0.08, 0.9)  # from a toddler's forearm to more than the tallest trunk
_CLEARLY_BACKWARDS = -0.5  # a cosine: feet or nose point over 120° away from where the sides say the front is


def to_tracks(source: str, labels: Sequence[str], points: Floats, times: Floats) -> list[Track]:
    """A track for each subject, from (frames, markers, 3) in metres. A label may start with "subject:"."""
    subjects = defaultdict(list)
    for column, label in enumerate(labels):
        subjects[label.rpartition(":")[0]].append(column)
    found = [joint_centres([labels[column] for column in own], points[:, own]) for own in subjects.values()]
    if not (bodies := [joints for joints in found if _bone_lengths(joints)]):
        raise UnreadableInput(
            "No limb can be made from the markers' names. Label them as Plug-in Gait, Qualisys, OpenCap or Pose2Sim do."
        )
    tracks = []
    for joints in bodies:
        if not is_human(joints):
            raise UnreadableInput("The limbs are not of a human size in the file's unit of length. Correct the unit.")
        positions = np.stack(list(joints.values()), 1) @ _our_axes(joints).T
        capture = Capture(source=source, depth_measured=True)
        tracks.append(Track(capture, tuple(joints), times, np.isfinite(positions[..., 0]) * 1.0, positions=positions))
    return tracks


def joint_centres(labels: Sequence[str], points: Floats) -> dict[str, Floats]:
    """The path of each joint that the markers give, in the file's own axes."""
    points = coordinates(points)
    lost = (points == 0).all(-1) | np.isnan(points).any(-1)
    paths = np.where(lost[..., None], np.nan, points).swapaxes(0, 1)
    # OpenCap's "_study" markers stand beside the keypoints that they were made from, and replace them.
    order = sorted(np.flatnonzero(~lost.all(0)).tolist(), key=lambda column: labels[column].endswith("_study"))
    marks = {_plain_name(labels[column]): paths[column] for column in order}
    joints = {name: marks[_plain_name(name)] for name in sorted(VOCABULARY) if _plain_name(name) in marks}
    used = {}
    for side in SIDES:
        for part, recipes in _RECIPES.items():
            if names := _first(marks, recipes, side[0]):
                joints[f"{side}_{part}"], used[f"{side}_{part}"] = _middle(marks, names), names
    if names := _first(marks, _HEAD):
        joints["head"] = _middle(marks, names)
    if "midhip" in marks:
        joints["pelvis"] = marks["midhip"]
    if all(_first(marks, _PELVIS_FRONT, side) for side in "lr"):  # then the markers are on the skin
        _move_under_the_skin(joints, marks, used)
    return {name: path for name, path in joints.items() if np.isfinite(path).any()}


def is_human(joints: Mapping[str, Floats]) -> bool:
    lengths = _bone_lengths(joints)
    return bool(lengths) and all(_BONE_M[0] < length < _BONE_M[1] for length in lengths)


def from_kinematics(kinematics: Kinematics) -> Floats:
    """(frames, joints, 3) in metres: towards the camera, up, and to the picture's left. These are right-handed."""
    if kinematics.body.positions is None:
        raise NothingToMeasure("The recording gave no 3D positions to write as markers. Export the angles instead.")
    return -kinematics.body.positions[..., ::-1].astype(float)


def _plain_name(label: str) -> str:
    """The label "S1:R.ASIS_study" becomes "rasis", and both "left_knee" and "Knee_L" become "lknee"."""
    name = label.rpartition(":")[2].strip().lower().removesuffix("_study")
    name = re.sub(r"^(.+)[_. ](l|r|left|right)$", r"\2\1", name)
    return re.sub(r"[\W_]", "", re.sub(r"^(l)eft|^(r)ight", r"\1\2", name))


def _first(marks: Mapping[str, Floats], recipes: str, side: str = "") -> list[str]:
    options = ([side + name for name in recipe.split("+")] for recipe in recipes.split())
    return next((names for names in options if all(name in marks for name in names)), [])


def _middle(paths: Mapping[str, Floats], names: Sequence[str]) -> Floats:
    """NaN if one of them is absent."""
    if not names or any(name not in paths for name in names):
        return np.full((1, 3), np.nan)
    middle: Floats = np.mean([paths[name] for name in names], axis=0)
    return middle


def _length(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return lengths


def _unit(vectors: Floats) -> Floats:
    lengths = _length(vectors)
    return vectors / np.where(lengths > 0, lengths, np.nan)


def _usual(vectors: Floats) -> Floats:
    """The median over the frames that have a value; zero if none has."""
    known = vectors[np.isfinite(vectors).all(-1)]
    return np.median(known, axis=0) if len(known) else np.zeros(vectors.shape[-1])


def _bone_lengths(joints: Mapping[str, Floats]) -> list[float]:
    bones = (_middle(joints, [f"{side}_{a}"]) - _middle(joints, [f"{side}_{b}"]) for side in SIDES for a, b in _BONES)
    return [length for bone in bones if (length := float(_usual(_length(bone))[0]))]


def _move_under_the_skin(joints: dict[str, Floats], marks: Mapping[str, Floats], used: Mapping[str, list[str]]) -> None:
    left, right = (_middle(marks, _first(marks, _PELVIS_FRONT, side)) for side in "lr")
    back = [name for side in "lr" for name in _first(marks, _PELVIS_BACK, side)]
    front, width, leftward = (left + right) / 2, _length(left - right), _unit(left - right)
    forward: Floats = front - _middle(marks, back if len(back) == 2 else _first(marks, "sacr sacrum"))
    forward = _unit(forward - leftward * (forward * leftward).sum(-1, keepdims=True))
    trunk = _middle(joints, both("shoulder")) - front
    up = np.cross(forward, leftward)
    # In left-handed axes that product points down.
    upright = trunk if np.isfinite(trunk).any() else front - _middle(joints, both("knee"))
    up *= -1 if _usual((up * upright).sum(-1, keepdims=True))[0] < 0 else 1
    shoulder_width = _usual(_length(_middle(joints, ["left_shoulder"]) - _middle(joints, ["right_shoulder"])))
    # A lost pelvis marker must not cost the shoulders or knees, so their small shifts fall back on the usual direction.
    down, across = (np.where(np.isnan(axis), _usual(axis), axis) for axis in (-_unit(trunk), leftward))
    for side, outward in zip(SIDES, (1, -1), strict=True):
        hip = front + width * (_HIP_OUT * outward * leftward - _HIP_BACK * forward - _HIP_DOWN * up)
        joints.setdefault(f"{side}_hip", hip)
        for part, shift in (
            ("shoulder", _SHOULDER_DOWN * shoulder_width * down),
            *((part, -outward * inward * across) for part, inward in _INWARD_M.items()),
        ):
            names = used.get(f"{side}_{part}", [])
            if len(names) == 1 and not names[0].endswith("jc"):
                joints[f"{side}_{part}"] = joints[f"{side}_{part}"] + shift


def _our_axes(joints: Mapping[str, Floats]) -> Floats:
    """Our x, y and z as rows in the file's axes, such that the person usually faces a camera on level ground."""

    def towards(start: Sequence[str], end: Sequence[str]) -> Floats:
        return _usual(_middle(joints, end) - _middle(joints, start))

    def on_both_sides(start: str, end: str) -> Floats:
        return sum((towards([f"{side}_{start}"], [f"{side}_{end}"]) for side in SIDES), np.zeros(3))

    shoulders = both("shoulder")
    # Trunk and shins stay upright in sitting and squatting, where the thighs do not.
    signs_of_up = (
        on_both_sides("hip", "shoulder") + on_both_sides("ankle", "knee"),
        towards(shoulders, ["head"]) + towards(shoulders, ["nose"]) + towards(shoulders, ["neck"]),
        on_both_sides("elbow", "shoulder") + on_both_sides("knee", "hip"),
    )
    upward = next((sign for sign in signs_of_up if sign.any()), np.zeros(3))
    up = np.sign(upward) * np.eye(3)[np.abs(upward).argmax()]  # one of a laboratory's axes is vertical
    leftward: Floats = towards(["right_shoulder"], ["left_shoulder"]) + towards(["right_hip"], ["left_hip"])
    leftward = _unit(leftward - up * (leftward @ up))
    if not up.any() or np.isnan(leftward).any():
        raise UnreadableInput("The markers do not show which way the body faces. Include both shoulders or both hips.")
    return np.stack([leftward, -up, np.cross(leftward, -up) * (-1 if _left_handed(joints, up) else 1)])


def _left_handed(joints: Mapping[str, Floats], up: Floats) -> bool:
    """Whether feet and nose point against the front that the sides give. Frame by frame, since a person may turn."""
    agreement = []
    for girdle, start, end in (("hip", both("ankle"), both("toe")), ("shoulder", both("shoulder"), ("nose",))):
        front = np.cross(_middle(joints, [f"left_{girdle}"]) - _middle(joints, [f"right_{girdle}"]), up)
        facing = (_middle(joints, end) - _middle(joints, start)) * (1 - np.abs(up))
        agreement.append((_unit(front) * _unit(facing)).sum(-1, keepdims=True))
    return bool(_usual(np.concatenate(agreement))[0] < _CLEARLY_BACKWARDS)
