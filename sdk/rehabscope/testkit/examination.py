"""The movements of the Fugl-Meyer examination by a seated person, with the faults that its form scores."""

from dataclasses import dataclass, replace

import numpy as np

from rehabscope.geometry import across, angle_between, bearing, length, unit
from rehabscope.joints import SIDES
from rehabscope.motion import Floats
from rehabscope.testkit.body import FOREARM, HALF_SHOULDERS, NOSE, UPPER_ARM, Arm, Motion, Stance, articulate
from rehabscope.testkit.hands import Hand, with_hand
from rehabscope.testkit.script import LEAD_S, minimum_jerk

_REST_S = 0.5
_FINGERTIP = 0.09  # beyond the wrist, as a share of the height
_ON_THE_LAP = {"elevation": 15.0, "plane": 60.0, "elbow": 55.0, "twist": 25.0}
_BENT = {"elevation": 12.0, "plane": 60.0, "elbow": 88.0, "twist": 20.0}
_STRAIGHT = {"elevation": 45.0, "plane": 80.0, "elbow": 8.0, "twist": 0.0}
_AT_THE_KNEE = {"elevation": 42.0, "plane": 125.0, "elbow": 8.0, "twist": 0.0, "rotation": -70.0}
_AT_THE_EAR = {"elevation": 92.0, "plane": 15.0, "elbow": 138.0, "twist": 0.0, "rotation": 70.0}
_HANGING = {"elevation": 10.0, "elbow": 5.0, "twist": 0.0}

MOVEMENTS: dict[str, tuple[dict[str, float], dict[str, float]]] = {
    "fma_synergies": (_AT_THE_KNEE, _AT_THE_EAR),
    "fma_flexion_90": (_HANGING | {"plane": 85}, {"elevation": 92}),
    "fma_abduction_90": (_HANGING | {"plane": 5, "twist": 20}, {"elevation": 92}),
    "fma_flexion_180": (_HANGING | {"plane": 85, "elevation": 88}, {"elevation": 170}),
    "fma_rotation_bent": (_BENT | {"rotation": -75}, {"rotation": 80}),
    "fma_rotation_straight": (_STRAIGHT | {"rotation": -75}, {"rotation": 80}),
    "fma_wrist_bent": (_BENT | {"rotation": -75, "wrist": -55}, {"wrist": 60}),
    "fma_wrist_straight": (_STRAIGHT | {"rotation": -75, "wrist": -55}, {"wrist": 60}),
    "fma_wrist_circles": (_BENT | {"rotation": -75}, {}),
    "fma_fist": (_BENT | {"elbow": 135, "rotation": -75, "closure": 20}, {"closure": 240}),
    "fma_finger_to_nose": (_ON_THE_LAP, {}),
}
"""The angles of `Arm` and `Hand` at rest, and those that differ at the turning point."""


@dataclass(frozen=True)
class Fault:
    shares: dict[str, tuple[float, float]] | None = None  # by angle: where it rests and turns, from 0 to 1 of its way
    elbow_bend_deg: float = 0  # in a raise; it is whole within `over_deg` of the onset
    drift_deg: float = 0  # out of the plane of a raise, likewise
    onset_deg: float = 0  # of the shoulder's travel
    over_deg: float = 30
    range_scale: float = 1
    slowness: float = 1
    tremor_deg: float = 0  # at 4.5 Hz, at the shoulder and the elbow
    misses_m: tuple[float, ...] = (0,)  # of the nose, outwards, for each touch in turn
    flattening: float = 0  # of the wrist's circles, from 0 to 1


def examine(
    movement: str,
    side: str,
    fault: Fault | None = None,
    *,
    attempts: int = 2,
    period_s: float = 3.0,
    rate_hz: float = 30,
    height_m: float = 1.72,
) -> Motion:
    """One clip. The other arm rests on the lap, and the moving hand has its 21 points."""
    if movement not in MOVEMENTS or side not in SIDES:
        raise ValueError(f"expected one of {', '.join(MOVEMENTS)} and a side, got {movement!r} and {side!r}")
    fault, (rest, turn) = fault or Fault(), MOVEMENTS[movement]
    period_s *= fault.slowness
    cycle_s = period_s + _REST_S * (movement not in ("fma_finger_to_nose", "fma_wrist_circles"))
    times = np.arange(round((2 * LEAD_S + attempts * cycle_s) * rate_hz) + 1) / rate_hz
    count, elapsed = np.divmod(times - LEAD_S, cycle_s)
    phase = np.maximum(1 - abs(2 * elapsed / period_s - 1), 0) * (count >= 0) * (count < attempts)
    effort, zero = minimum_jerk(phase), np.zeros_like(times)

    def angle(name: str) -> Floats:
        first, last = (fault.shares or {}).get(name, (0, 1))
        start = rest.get(name, 0)
        return start + (turn.get(name, start) - start) * (first + (last - first) * fault.range_scale * effort)

    arm = Arm(angle("elevation"), angle("plane"), angle("elbow"), angle("twist"), zero)
    hand = Hand(angle("rotation"), angle("wrist"), zero, angle("closure") + 20 * ("closure" not in rest))
    faulty = ((arm.elevation - arm.elevation[0] - fault.onset_deg) / fault.over_deg).clip(0, 1)
    drift = fault.drift_deg * faulty * (1 if rest["plane"] < 45 else -1)
    arm = replace(arm, elbow=arm.elbow + fault.elbow_bend_deg * faulty, plane=arm.plane + drift)
    if movement == "fma_finger_to_nose":
        arm = _to_the_nose(effort, np.take(fault.misses_m, count.astype(int), mode="wrap") / height_m)
    elif movement == "fma_wrist_circles":
        turns = 2 * np.pi * ((times - LEAD_S) / period_s).clip(0, attempts)
        size = fault.range_scale * minimum_jerk((np.minimum(turns, turns[-1] - turns) / (np.pi / 2)).clip(0, 1))
        hand = replace(
            hand, wrist=45 * size * np.sin(turns), deviation=22 * size * (1 - fault.flattening) * np.cos(turns)
        )
    shaking = fault.tremor_deg * np.sin(2 * np.pi * 4.5 * times) * minimum_jerk(np.minimum(4 * phase, 1))
    arm = replace(arm, elevation=arm.elevation + shaking, elbow=(arm.elbow + shaking).clip(0, 150))

    lap = Arm(**{name: zero + degrees for name, degrees in _ON_THE_LAP.items()}, hike_m=zero)
    arms = {each: arm if each == side else lap for each in SIDES}
    return with_hand(articulate(times, Stance(zero + 5, zero + 85, zero, zero), arms, height_m), side, hand, height_m)


def _to_the_nose(effort: Floats, miss: Floats) -> Arm:
    """The fingertip goes straight from above the knee to the nose. Axes: outwards, down and back from the shoulder."""
    knee, nose = np.array([-0.03, 0.25, -0.25]), np.subtract(NOSE, [HALF_SHOULDERS, 0, 0.01])
    tip = knee + effort[:, None] * (nose + miss[:, None] * [1, 0, 0] - knee)
    reach, lower = length(tip), FOREARM + _FINGERTIP
    opening = np.arccos((UPPER_ARM**2 + reach**2 - lower**2) / (2 * UPPER_ARM * reach))[:, None]
    elbow = UPPER_ARM * (np.cos(opening) * unit(tip) + np.sin(opening) * across(np.array([0.6, 1, 0]), unit(tip)))
    outwards, down, forwards = np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, -1]])
    sideways = unit(np.cross(elbow, down))
    rising = np.cross(unit(elbow), sideways)
    return Arm(
        angle_between(elbow, down),
        bearing(elbow, outwards, forwards),
        angle_between(elbow, tip - elbow),
        bearing(tip - elbow, rising, -sideways),
        np.zeros_like(effort),
    )
