"""The curves that a rater watches, each over every repetition.

Sources place the hips and shoulders differently, and people differ in build, so no curve holds the width of the
shoulders or hips or the length of the trunk or legs: only how these change. A mirror image gives the same curves,
apart from the sign of those that go sideways.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rehabscope.geometry import dot, length, unit
from rehabscope.joints import SIDES
from rehabscope.motion import Floats
from rehabscope_quality.rubric.picture import PARTS, Picture, full_length

_ELBOW_AT = 0.53  # of the way from shoulder to wrist, in a straight arm
_SHORT = 0.1  # trunk lengths; a line that looks shorter than this points at the camera, and has no direction
TRUNK = "% of trunk length"


@dataclass(frozen=True)
class Signal:
    words: str
    unit: str
    # "posture": its level means something. "change": only its movement does. "sideways": a mirror reverses it.
    kind: Literal["posture", "change", "sideways"]


SIGNALS = {
    "hand_height": Signal("height of the hands above the shoulders", TRUNK, "posture"),
    "elbow_height": Signal("height of the elbows above the shoulders", TRUNK, "posture"),
    "reach": Signal("length of the arms as the camera sees them", TRUNK, "posture"),
    "grip": Signal("distance between the hands", TRUNK, "posture"),
    "upper_arm_rise": Signal("upward slope of the upper arms", "°", "posture"),
    "forearm_rise": Signal("upward slope of the forearms", "°", "posture"),
    "hands_sideways": Signal("sideways position of the hands", TRUNK, "sideways"),
    "elbow_bend": Signal("distance of the elbows from a straight arm's", TRUNK, "posture"),
    "elbow_slack": Signal("bend of the elbows as the camera sees it", "°", "posture"),
    "elbow_out": Signal("outward bow of the elbows", TRUNK, "posture"),
    "elbow_drop": Signal("sag of the elbows", TRUNK, "posture"),
    "arm_difference": Signal("difference in reach between the arms", TRUNK, "posture"),
    "bar_tilt": Signal("tilt of the hands against the shoulders", "°", "sideways"),
    "trunk_tilt": Signal("sideways tilt of the trunk", "°", "sideways"),
    "shoulder_tilt": Signal("tilt of the shoulders", "°", "sideways"),
    "shoulders_sideways": Signal("sideways position of the shoulders", TRUNK, "sideways"),
    "sinking": Signal("sinking of the shoulders", TRUNK, "change"),
    "trunk_length": Signal("length of the trunk as the camera sees it", TRUNK, "change"),
    "shoulder_width": Signal("width of the shoulders as the camera sees it", "%", "change"),
    "hips_sideways": Signal("sideways position of the hips", TRUNK, "sideways"),
    "hip_tilt": Signal("tilt of the hips", "°", "sideways"),
    "hip_height": Signal("height of the hips", TRUNK, "change"),
    "hip_width": Signal("width of the hips as the camera sees it", "%", "change"),
    "knees_sideways": Signal("sideways position of the knees", TRUNK, "sideways"),
    "knee_height": Signal("height of the knees", TRUNK, "change"),
    "knee_gap": Signal("distance between the knees", TRUNK, "posture"),
    "thigh_splay": Signal("angle between the thighs", "°", "posture"),
    "thigh_length": Signal("length of the thighs as the camera sees them", "%", "change"),
    # These need depth, which a sensor measures and the body fit estimates.
    "shoulder_elevation": Signal("elevation of the arms", "°", "posture"),
    "hands_forwards": Signal("distance of the hands in front of the hips", TRUNK, "posture"),
    "elbows_forwards": Signal("distance of the elbows in front of the hips", TRUNK, "posture"),
    "elbow_flexion": Signal("flexion of the elbows", "°", "posture"),
    "shoulders_forwards": Signal("distance of the shoulders in front of the hips", TRUNK, "posture"),
    "shoulder_turn": Signal("lead of one shoulder over the other", TRUNK, "sideways"),
    "trunk_rotation": Signal("rotation of the trunk", "°", "sideways"),
    "hips_forwards": Signal("forward position of the hips", TRUNK, "change"),
    "knees_forwards": Signal("distance of the knees in front of the hips", TRUNK, "posture"),
    "hip_flexion": Signal("flexion of the hips", "°", "posture"),
    "knee_flexion": Signal("flexion of the knees", "°", "posture"),
}

LEADS = {
    "shoulder_elevation": "hand_height",
    "trunk_side_bend": "trunk_tilt",
    "trunk_rotation": "hands_sideways",
    "pelvis_sway": "hips_sideways",
    "knee_flexion": "sinking",
    "hip_flexion": "sinking",
    "trunk_flexion": "sinking",
}
"""The curve that shows an exercise's main angle from the front without depth. Any other is led by the angle itself."""


def curves_of(picture: Picture) -> Floats:
    """(signals, repetitions, steps), in the order and units of SIGNALS. NaN where a joint was not seen."""
    shoulder, elbow, wrist, hip, knee = map(picture.pair, PARTS)
    neck, pelvis, knees = shoulder.mean(axis=0), hip.mean(axis=0), knee.mean(axis=0)
    up = np.where(np.isnan(pelvis), [0, 1], unit(neck - pelvis))
    left = up[..., ::-1] * [1, -1]
    upper_arm, forearm, arm = elbow - shoulder, wrist - elbow, wrist - shoulder
    bow = upper_arm - _ELBOW_AT * arm
    segments = length(upper_arm) + length(forearm)

    def working(values: Floats) -> Floats:
        """The mean over the working arms that were seen."""
        arms = [values[side] for side in picture.arms if np.isfinite(values[side]).all()]
        return np.asarray(np.mean(arms, axis=0) if arms else values[picture.arms[0]])

    def rise(segment: Floats) -> Floats:
        return working(np.degrees(np.arcsin(dot(segment, up) / np.hypot(length(segment), _SHORT))))

    def angle(name: str) -> Floats:
        return np.stack([picture.angles[f"{side}_{name}"] for side in SIDES])

    hips_forwards = picture.forwards[PARTS.index("hip")].mean(axis=0)
    ahead = dict(zip(PARTS, picture.forwards - hips_forwards, strict=True))
    lengths = {
        "hands_forwards": working(ahead["wrist"]),
        "elbows_forwards": working(ahead["elbow"]),
        "shoulders_forwards": ahead["shoulder"].mean(axis=0),
        "shoulder_turn": ahead["shoulder"][0] - ahead["shoulder"][1],
        "hips_forwards": hips_forwards,
        "knees_forwards": ahead["knee"].mean(axis=0),
        "hand_height": working(dot(arm, up)),
        "elbow_height": working(dot(upper_arm, up)),
        "reach": working(length(arm)),
        "grip": _gap(wrist),
        "hands_sideways": working(dot(arm, left)),
        "elbow_bend": working(length(bow)),
        "elbow_out": working(dot(bow, left) * np.array([1, -1])[:, None, None]),
        "elbow_drop": working(-dot(bow, up)),
        "arm_difference": np.abs(length(arm[0]) - length(arm[1])),
        "shoulders_sideways": neck[..., 0],
        "sinking": -neck[..., 1],
        "trunk_length": length(neck - pelvis),
        "shoulder_width": _of_full(_gap(shoulder)),
        "hips_sideways": pelvis[..., 0],
        "hip_height": pelvis[..., 1],
        "hip_width": _of_full(_gap(hip)),
        "knees_sideways": knees[..., 0],
        "knee_height": knees[..., 1],
        "knee_gap": _gap(knee),
        "thigh_length": _of_full(length(pelvis - knees)),
    }
    curves = {name: 100 * values for name, values in lengths.items()} | {
        **{name: working(angle(name)) for name in ("shoulder_elevation", "elbow_flexion")},
        **{name: angle(name).mean(axis=0) for name in ("hip_flexion", "knee_flexion")},
        "trunk_rotation": picture.angles["trunk_rotation"],
        "upper_arm_rise": rise(upper_arm),
        "forearm_rise": rise(forearm),
        "elbow_slack": working(2 * np.degrees(np.arccos(((length(arm) + _SHORT) / (segments + _SHORT)).clip(max=1)))),
        "bar_tilt": _tilt(wrist) - _tilt(shoulder),
        "trunk_tilt": np.degrees(np.arctan2((neck - pelvis)[..., 0], (neck - pelvis)[..., 1])),
        "shoulder_tilt": _tilt(shoulder),
        "hip_tilt": _tilt(hip),
        "thigh_splay": 2 * np.degrees(np.arctan2(_gap(knee) - _gap(hip), 2 * length(pelvis - knees))),
    }
    return np.stack([curves[name] for name in SIGNALS])


def _gap(pair: Floats) -> Floats:
    return length(pair[0] - pair[1])


def _of_full(lengths: Floats) -> Floats:
    return np.asarray(lengths / np.maximum(full_length(lengths), 1e-9))


def _tilt(pair: Floats) -> Floats:
    line = pair[0] - pair[1]
    return np.asarray(np.degrees(np.arctan2(line[..., 1], np.hypot(line[..., 0], _SHORT))))
