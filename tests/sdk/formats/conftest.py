import numpy as np
import pytest

from rehabscope.motion import Kinematics, Track
from rehabscope.v1 import Capture

# In metres and in our axes: a person 3 m away who faces the camera, with the left elbow bent forward by 90°.
_LEFT_SIDE = {
    "eye": (0.03, -0.74, 2.92),
    "ear": (0.07, -0.72, 3.0),
    "shoulder": (0.2, -0.5, 3.0),
    "elbow": (0.2, -0.2, 3.0),
    "wrist": (0.2, 0.05, 3.0),
    "hip": (0.1, 0.0, 3.0),
    "knee": (0.1, 0.45, 3.0),
    "ankle": (0.1, 0.9, 3.0),
    "heel": (0.1, 0.95, 3.05),
    "toe": (0.1, 0.95, 2.85),
}


@pytest.fixture
def pose():
    joints = {"nose": (0, -0.7, 2.9), "spine_shoulder": (0, -0.5, 3), "neck": (0, -0.6, 3), "pelvis": (0, 0, 3)}
    for part, (x, y, z) in _LEFT_SIDE.items():
        joints |= {f"left_{part}": (x, y, z), f"right_{part}": (-x, y, z)}
    joints["left_wrist"] = (0.2, -0.2, 2.75)
    return {name: np.array(point, float) for name, point in joints.items()}


@pytest.fixture
def kinematics(pose):
    """Four frames at 25 Hz. The right wrist is lost in the third."""
    positions = np.tile(list(pose.values()), (4, 1, 1))
    positions[2, list(pose).index("right_wrist")] = np.nan
    body = Track(Capture(), tuple(pose), np.arange(4) / 25, np.ones(positions.shape[:2]), positions=positions)
    angles = {"right_elbow_flexion": np.array([0, -0.004, np.nan, -12.5]), "left_elbow_flexion": np.full(4, 90.126)}
    return Kinematics(body, angles, {}, np.zeros(4))


@pytest.fixture
def flexion():
    def measure(track, side, *parts):
        first, middle, last = (track.position(f"{side}_{part}") for part in parts)
        upper, lower = middle - first, last - middle
        return np.degrees(np.arctan2(np.linalg.norm(np.cross(upper, lower), axis=1), (upper * lower).sum(1)))

    return measure
