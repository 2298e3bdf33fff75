"""The 2D features that the cross-modal paper takes from Guo and Khan (2021), a value for each frame.

Angles are in degrees, and an elbow or knee is straight at 180. As in OpenPose, the neck is the middle of the shoulders.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rehabscope.geometry import angle_between, length
from rehabscope.joints import LIMBS, SIDES, both
from rehabscope.motion import Floats
from rehabscope.networks.inputs import frames_of, from_the_front, paths, sampled
from rehabscope.networks.scope import seen
from rehabscope.plugin import Performance
from rehabscope.series import bridged

_MIDDLES = {"neck": both("shoulder"), "mid_hip": both("hip")}
_WIDEST_RATIO = 5.0  # a girdle that points at the camera has no width, and would give any ratio


def _angle(first: Floats, middle: Floats, last: Floats) -> Floats:
    return angle_between(first - middle, last - middle)


def _ratio(first: Floats, second: Floats, left: Floats, right: Floats) -> Floats:
    return np.minimum(length(first - second) / np.maximum(length(left - right), 1e-9), _WIDEST_RATIO)


def _from_horizontal(first: Floats, second: Floats) -> Floats:
    across, down = np.abs(first - second).T
    return np.asarray(np.degrees(np.arctan2(down, across)))


def _from_vertical(first: Floats, second: Floats) -> Floats:
    return 90 - _from_horizontal(first, second)


def _difference(*arms: Floats) -> Floats:
    return np.abs(_angle(*arms[:3]) - _angle(*arms[3:]))


@dataclass(frozen=True)
class Feature:
    formula: Callable[..., Floats]
    points: tuple[str, ...]  # its arguments

    @property
    def joints(self) -> set[str]:
        return {joint for point in self.points for joint in _MIDDLES.get(point, (point,))}

    @property
    def least_spread(self) -> float:
        """About what a sensor's noise gives."""
        return 0.05 if self.formula is _ratio else 2.0


def _on_each_side(name: str, *points: str) -> dict[str, Feature]:
    return {
        f"{side}_{name}": Feature(_angle, tuple(point if point in _MIDDLES else f"{side}_{point}" for point in points))
        for side in SIDES
    }


_ELBOWS = _on_each_side("elbow", "shoulder", "elbow", "wrist")
FEATURES = {
    **_ELBOWS,  # 0, 1
    "hand_shoulder_ratio": Feature(_ratio, both("wrist", "shoulder")),  # 2
    "torso_tilt": Feature(_from_vertical, ("mid_hip", "neck")),  # 3
    "hand_tilt": Feature(_from_horizontal, both("wrist")),  # 4
    "elbow_difference": Feature(_difference, _ELBOWS["left_elbow"].points + _ELBOWS["right_elbow"].points),  # 5
    **_on_each_side("shoulder", "neck", "shoulder", "elbow"),  # 6, 7
    **_on_each_side("arm_torso", "wrist", "neck", "mid_hip"),  # 8, 9
    "knee_hip_ratio": Feature(_ratio, both("knee", "hip")),  # 10
    "shoulder_level": Feature(_from_horizontal, both("shoulder")),  # 11
    **_on_each_side("knee", "hip", "knee", "ankle"),  # 12, 13
}
_SUBSETS = {
    "kimore_1": (0, 1, 2, 3, 4, 5),
    "kimore_2": (0, 1, 3, 5, 6, 7),
    "kimore_3": (0, 1, 2, 3, 5, 6, 7, 8, 9),
    "kimore_4": (3, 10, 11),
    "kimore_5": (0, 1, 2, 3, 5, 6, 7),
}


def candidates(exercise: str, every: bool = False) -> list[str]:
    """Guo and Khan's subset for one of KIMORE's exercises, and all the features for any other."""
    names = list(FEATURES)
    return names if every or exercise not in _SUBSETS else [names[number] for number in _SUBSETS[exercise]]


def sequence(performance: Performance, names: Sequence[str], steps: int) -> Floats:
    """(steps, features) at even times from the start of a set to its end. NaN for a feature that hardly shows."""
    points = dict(zip(LIMBS, _picture(performance).swapaxes(0, 1), strict=True))
    points |= {name: (points[left] + points[right]) / 2 for name, (left, right) in _MIDDLES.items()}
    values = np.stack([FEATURES[name].formula(*(points[p] for p in FEATURES[name].points)) for name in names], axis=1)
    return sampled(values, np.linspace(0, len(values) - 1, steps))


def _picture(performance: Performance) -> Floats:
    """The limbs' joints, (frames, joints, 2), with gaps bridged: a camera's pixels, or a 3D body from the front."""
    body, found = performance.kinematics.body, seen(performance, LIMBS)
    if body.pixels is None or body.capture.depth_measured:
        flat = from_the_front(performance, LIMBS, LIMBS)[..., :2]
    else:
        pixels = body.select(LIMBS).pixels
        assert pixels is not None
        flat = np.where(np.isnan(paths(performance, LIMBS)[..., :2]), np.nan, pixels[frames_of(performance)])
    return np.where(found[:, None], bridged(flat), np.nan)
