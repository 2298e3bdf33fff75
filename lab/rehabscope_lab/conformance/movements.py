"""A simulated person doing any exercise, even one that is known only by its definition."""

from dataclasses import replace

import numpy as np

from rehabscope.joints import SIDES
from rehabscope.motion import Floats, Track
from rehabscope.testkit import EXERCISES, MOVEMENTS, Camera, Fault, Impairment, Motion, examine, simulate
from rehabscope.testkit.body import Arm, Stance, articulate
from rehabscope.testkit.hands import Hand, with_hand
from rehabscope.testkit.script import LEAD_S, minimum_jerk
from rehabscope.v1 import Direction, Exercise

DEPTH = "depth"
BEARINGS = {"front": 0, "oblique": -45, "side": -90, "back": 180}
"""A sensor is `DEPTH`, or a camera with one of these views. The right side is the nearer."""

PERIOD_S, _REST_S, _HEIGHT_M = 3.0, 0.5, 1.72
_WEAK_SHARE = 0.55  # of the movement, made by the right side
_SWINGS = {  # about as far as each angle goes in a healthy adult, in degrees
    "shoulder_elevation": (10, 160),
    "shoulder_plane": (0, 110),
    "elbow_flexion": (5, 140),
    "hip_flexion": (0, 100),
    "knee_flexion": (0, 110),
    "wrist_flexion": (-55, 60),
    "forearm_rotation": (-75, 80),
    "finger_closure": (20, 240),
    "trunk_flexion": (0, 70),
    "trunk_side_bend": (0, 30),
    "trunk_rotation": (0, 45),
    "pelvis_sway": (0, 10),
}
_BETWEEN = {  # joints that only some sensors have: two that the simulator has, and how far from the first to the second
    "pelvis": ("left_hip", "right_hip", 0.5),
    "spine_shoulder": ("left_shoulder", "right_shoulder", 0.5),
    "head": ("left_ear", "right_ear", 0.5),
    "spine_mid": ("pelvis", "spine_shoulder", 0.55),
    "neck_base": ("spine_shoulder", "head", 0.1),
    "neck": ("spine_shoulder", "head", 0.35),
    **{
        f"{side}_{joint}": (f"{side}_{first}", second.format(side), share)
        for side in SIDES
        for joint, first, second, share in (
            ("collar", "shoulder", "spine_shoulder", 0.7),
            ("palm", "elbow", "{}_wrist", 1.25),
            ("fingertips", "elbow", "{}_wrist", 1.6),
            ("little_toe", "heel", "{}_toe", 0.9),
        )
    },
}


def side_of(exercise: Exercise) -> str:
    return "right" if exercise.id in MOVEMENTS else "both"


def tracked(exercise: Exercise, sensor: str, repetitions: int, rate_hz: float, hands: bool) -> Track:
    """Under the names of real sources, since a trained model rightly abstains on one that it has never seen."""
    motion = _motion(exercise, repetitions, rate_hz, hands)
    track = _with_every_joint(motion).track() if sensor == DEPTH else motion.track(Camera(BEARINGS[sensor]))
    track.capture.source = "kinect" if sensor == DEPTH else "blazepose"
    return track


def _motion(exercise: Exercise, repetitions: int, rate_hz: float, hands: bool) -> Motion:
    """The right side is weak, so that a model has something to find, and a side to get wrong."""
    if exercise.id in MOVEMENTS:
        return examine(exercise.id, "right", Fault(range_scale=0.7), attempts=repetitions, rate_hz=rate_hz)
    if exercise.id in EXERCISES and not hands:
        return simulate(
            exercise.id, repetitions=repetitions, rate_hz=rate_hz, impairment=Impairment("right", _WEAK_SHARE)
        )
    return _from_definition(exercise, repetitions, rate_hz, hands)


def _from_definition(exercise: Exercise, repetitions: int, rate_hz: float, hands: bool) -> Motion:
    cycle_s = PERIOD_S + _REST_S
    times = np.arange(round((2 * LEAD_S + repetitions * cycle_s) * rate_hz) + 1) / rate_hz
    count, elapsed = np.divmod(times - LEAD_S, cycle_s)
    phase = np.minimum(elapsed / PERIOD_S, 1) * (count >= 0) * (count < repetitions)
    both_ways = exercise.direction == Direction.DIRECTION_BOTH_WAYS
    effort = np.sin(2 * np.pi * minimum_jerk(phase)) if both_ways else minimum_jerk(1 - abs(2 * phase - 1))
    zero = np.zeros_like(times)

    def angle(name: str, rest: float = 0, share: float = 1) -> Floats:
        if name not in exercise.angles:
            return zero + rest
        low, high = _SWINGS[name]
        if both_ways and name.startswith(("trunk", "pelvis")):
            return high * effort
        if both_ways:
            return (low + high + (high - low) * share * effort) / 2
        falls = exercise.direction == Direction.DIRECTION_FALLS
        return high - (high - low) * share * effort if falls else low + (high - low) * share * effort

    shares = {"left": 1.0, "right": _WEAK_SHARE}
    raised, bent = 80 if "shoulder_plane" in exercise.angles else 12, 85 if exercise.needs_hands else 5
    arms = {
        side: Arm(
            angle("shoulder_elevation", raised, share),
            angle("shoulder_plane", 25, share),
            angle("elbow_flexion", bent, share),
            zero + 40,
            zero,
        )
        for side, share in shares.items()
    }
    knee = angle("knee_flexion")
    trunk = angle("trunk_flexion") + np.maximum(angle("hip_flexion") - 0.7 * knee, 0)
    motion = articulate(times, Stance(0.3 * knee, 0.7 * knee, trunk, angle("trunk_side_bend")), arms, _HEIGHT_M)
    for side, share in shares.items() if hands else ():
        turn, wrist = angle("forearm_rotation", -60, share), angle("wrist_flexion", 0, share)
        motion = with_hand(motion, side, Hand(turn, wrist, zero, angle("finger_closure", 20, share)), _HEIGHT_M)
    return _turned_and_swayed(motion, np.radians(angle("trunk_rotation")), np.radians(angle("pelvis_sway")))


def _turned_and_swayed(motion: Motion, turn: Floats, sway: Floats) -> Motion:
    """All above the hips turns about the vertical, and the legs lean sideways under it."""
    x, y, z = np.moveaxis(motion.positions, -1, 0)
    above = np.array([not joint.endswith(("hip", "knee", "ankle", "heel", "toe")) for joint in motion.joints])
    sin, cos = np.sin(turn[:, None] * above), np.cos(turn[:, None] * above)
    shift = np.tan(sway[:, None]) * np.where(above, -motion.position("left_hip")[:, 1:2], -y)
    return replace(motion, positions=np.stack([cos * x - sin * z + shift, y, sin * x + cos * z], axis=-1))


def _with_every_joint(motion: Motion) -> Motion:
    points = {joint: motion.position(joint) for joint in motion.joints}
    for joint, (first, second, share) in _BETWEEN.items():
        points[joint] = points[first] + share * (points[second] - points[first])
    return replace(motion, joints=tuple(points), positions=np.stack(list(points.values()), axis=1))
