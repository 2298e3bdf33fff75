"""Forward kinematics: from the angles of a body with planted feet to where its joints are.

The room's origin is on the floor between the ankles, with x to the person's left, y down and z behind them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rehabscope.joints import BLAZEPOSE, SIDES, both
from rehabscope.motion import Floats, Track
from rehabscope.testkit.camera import Camera
from rehabscope.v1 import Capture

JOINTS = tuple(joint for joint in BLAZEPOSE if joint)

# Typical adult proportions between joint centres, as fractions of standing height.
ANKLE_HEIGHT, SHANK, THIGH, TRUNK, UPPER_ARM, FOREARM = 0.045, 0.24, 0.24, 0.29, 0.17, 0.15
HALF_HIPS, HALF_SHOULDERS = 0.058, 0.105
FACE = {"eye": (0.018, -0.122, -0.05), "ear": (0.044, -0.112, 0)}  # outwards, down and back from mid-shoulder
NOSE = (0, -0.103, -0.064)
FOOT = {"heel": (0, 0.03, 0.025), "toe": (0.012, 0.035, -0.095)}  # the same, from the ankle
HAND = {"little": (0.047, -0.017), "index": (0.053, 0.012), "thumb": (0.036, 0.027)}  # along the forearm, thumbwards


@dataclass(frozen=True, eq=False)
class Motion:
    """What a simulated person did, free of any error."""

    times: Floats  # (frames,) seconds
    joints: tuple[str, ...]
    positions: Floats  # (frames, joints, 3) metres
    angles: Mapping[str, Floats]  # degrees, by names such as "left_elbow_flexion"

    def position(self, joint: str) -> Floats:
        """One joint's path, (frames, 3)."""
        return self.positions[:, self.joints.index(joint)]

    def moved(self, offset: ArrayLike) -> Self:
        """The same movement elsewhere in the room. Takes one offset, (3,), or one for each frame, (frames, 3)."""
        return replace(self, positions=self.positions + np.asarray(offset, float)[..., None, :])

    def track(self, camera: Camera | None = None) -> Track:
        """What a perfect pose network makes of the camera's picture, or with no camera a perfect depth sensor."""
        confidence = np.ones(self.positions.shape[:2])
        capture = Capture(source="simulator", simulated=True, depth_measured=camera is None)
        if camera is None:
            return Track(capture, self.joints, self.times, confidence, positions=self.positions)
        capture.width_px, capture.height_px = camera.width_px, camera.height_px
        seen = camera.view(self.positions)
        hips = seen[:, [self.joints.index(hip) for hip in both("hip")]].mean(axis=1, keepdims=True)
        return Track(capture, self.joints, self.times, confidence, camera.project(self.positions), seen - hips)


@dataclass(frozen=True, eq=False)
class Arm:
    """One arm against the trunk, in degrees for each frame."""

    elevation: Floats
    plane: Floats  # of elevation: 0 sideways, 90 forwards
    elbow: Floats
    twist: Floats  # 0 bends the elbow the way the arm rises, 90 bends it across the body's front
    hike_m: Floats


@dataclass(frozen=True, eq=False)
class Stance:
    """How far each segment is from upright, in degrees for each frame."""

    shank: Floats  # knees forwards
    thigh: Floats  # hips backwards
    trunk: Floats  # shoulders forwards
    side_bend: Floats  # shoulders to the left


def articulate(times: Floats, stance: Stance, arms: Mapping[str, Arm], height_m: float) -> Motion:
    sin, cos = _sin_cos(stance.side_bend)
    up = _upright(stance.trunk) * cos + sin * [1, 0, 0]
    left = cos * [1, 0, 0] - _upright(stance.trunk) * sin
    trunk_axes = np.stack([left, -up, np.cross(up, left)], axis=1)

    ankle = np.tile([0, -ANKLE_HEIGHT, 0], (len(times), 1))
    knee = ankle + SHANK * _upright(stance.shank)
    hip = knee + THIGH * _upright(-stance.thigh)
    neck = hip + TRUNK * up

    points = {"nose": neck + NOSE @ trunk_axes}
    angles = {"trunk_flexion": stance.trunk, "trunk_side_bend": stance.side_bend}
    for side, mirror in zip(SIDES, np.array([[1, 1, 1], [-1, 1, 1]]), strict=True):
        arm, outwards = arms[side], mirror * [HALF_HIPS, 0, 0]
        parts = {"ankle": ankle + outwards, "knee": knee + outwards, "hip": hip + outwards}
        parts |= {name: parts["ankle"] + mirror * offset for name, offset in FOOT.items()}
        for name, offset in (FACE | _arm_points(arm, height_m)).items():
            parts[name] = neck + ((mirror * offset)[..., None] * trunk_axes).sum(axis=1)
        points |= {f"{side}_{name}": point for name, point in parts.items()}
        angles |= {
            f"{side}_shoulder_elevation": arm.elevation,
            f"{side}_elbow_flexion": arm.elbow,
            f"{side}_hip_flexion": stance.thigh + stance.trunk,
            f"{side}_knee_flexion": stance.thigh + stance.shank,
        }
    return Motion(times, JOINTS, height_m * np.stack([points[joint] for joint in JOINTS], axis=1), angles)


def _arm_points(arm: Arm, height_m: float) -> dict[str, Floats]:
    """A left arm from mid-shoulder, in the trunk's axes."""
    sin, cos = _sin_cos(arm.plane)
    level, across = cos * [1, 0, 0] - sin * [0, 0, 1], -sin * [1, 0, 0] - cos * [0, 0, 1]
    upper_arm, rising = turned(np.array([0.0, 1, 0]), level, arm.elevation)
    bending, _ = turned(rising, across, arm.twist)
    forearm, thumbwards = turned(upper_arm, bending, arm.elbow)

    shoulder = np.outer(arm.hike_m / height_m, [0, -1, 0]) + np.array([HALF_SHOULDERS, 0, 0])
    elbow = shoulder + UPPER_ARM * upper_arm
    wrist = elbow + FOREARM * forearm
    hand = {name: wrist + along * forearm + aside * thumbwards for name, (along, aside) in HAND.items()}
    return {"shoulder": shoulder, "elbow": elbow, "wrist": wrist, **hand}


def turned(first: Floats, second: Floats, degrees: Floats) -> tuple[Floats, Floats]:
    """Two perpendicular directions, turned in their plane so that the first goes towards the second."""
    sin, cos = _sin_cos(degrees)
    return cos * first + sin * second, cos * second - sin * first


def _upright(forwards_deg: Floats) -> Floats:
    return turned(np.array([0.0, -1, 0]), np.array([0.0, 0, -1]), forwards_deg)[0]


def _sin_cos(degrees: Floats) -> tuple[Floats, Floats]:
    radians = np.radians(degrees)[:, None]
    return np.sin(radians), np.cos(radians)
