"""Exercises and impairments as angles over time."""

from dataclasses import dataclass

import numpy as np

from rehabscope.joints import SIDES
from rehabscope.motion import Floats
from rehabscope.testkit.body import Arm, Motion, Stance, articulate

LEAD_S = 1.0
"""Stillness before the first repetition and after the last."""

MAX_ELBOW_DEG = 150


@dataclass(frozen=True)
class Impairment:
    """What one side does wrong. Lean and shrug grow with the movement and are whole at its turning point."""

    side: str
    range_scale: float = 1  # the share of the movement that is made
    slowness: float = 1  # how many times as long a repetition takes
    tremor_deg: float = 0  # amplitude at the shoulder and the elbow during a repetition
    tremor_hz: float = 5
    trunk_lean_deg: float = 0  # sideways, away from this side
    elbow_bend_deg: float = 0  # extra flexion at the top of a raise...
    elbow_bend_from_deg: float = 0  # ...which sets in at this shoulder elevation
    shoulder_hike_m: float = 0

    def __post_init__(self) -> None:
        if self.side not in SIDES:
            raise ValueError(f"expected the impaired side to be left or right, got {self.side!r}")
        if self.range_scale < 0 or self.slowness <= 0:
            raise ValueError(f"expected range_scale >= 0 and slowness > 0, got {self.range_scale} and {self.slowness}")


@dataclass(frozen=True)
class Script:
    """The angles of `Arm` and `Stance`, at rest and at the turning point of a repetition."""

    elevation: tuple[float, float] = (10, 10)
    plane: tuple[float, float] = (10, 10)
    elbow: tuple[float, float] = (5, 5)
    twist: float = 90
    shank: tuple[float, float] = (0, 0)
    thigh: tuple[float, float] = (0, 0)
    trunk: tuple[float, float] = (0, 0)
    bow: float = 0  # extra trunk flexion halfway, which brings the weight over the feet


EXERCISES = {
    "arm_curl": Script(plane=(25, 25), elbow=(5, 135), twist=55),
    "shoulder_press": Script(elevation=(65, 160), plane=(20, 20), elbow=(115, 15), twist=0),
    "chest_press": Script(elevation=(45, 85), plane=(-5, 85), elbow=(105, 10), twist=90),
    "shoulder_abduction": Script(elevation=(10, 150), twist=25),
    "lateral_raise": Script(elevation=(10, 90), twist=25),
    "shoulder_flexion": Script(elevation=(10, 150), plane=(80, 80), twist=0),
    "squat": Script(elevation=(10, 70), plane=(45, 70), twist=30, shank=(0, 30), thigh=(0, 70), trunk=(0, 35)),
    "sit_to_stand": Script(plane=(45, 10), elbow=(55, 5), twist=55, shank=(10, 0), thigh=(85, 0), bow=35),
}


def simulate(
    exercise: str,
    *,
    repetitions: int = 5,
    side: str = "both",
    impairment: Impairment | None = None,
    period_s: float = 3.0,
    rest_s: float = 0.5,
    rate_hz: float = 30,
    height_m: float = 1.72,
) -> Motion:
    """One set. Each side that takes part makes `repetitions`, each of `period_s` out and back, `rest_s` apart.

    With both arms, they start together and the next repetition waits for the slower. Alternating starts on the left.
    Planted legs cannot differ, so in a leg exercise less range and slowness apply to the whole body.
    """
    if exercise not in EXERCISES:
        raise ValueError(f"expected one of {', '.join(EXERCISES)}, got {exercise!r}")
    script = EXERCISES[exercise]
    legs = any(script.thigh)
    allowed = ("both",) if legs else ("both", *SIDES, "alternating")
    if side not in allowed:
        raise ValueError(f"expected the side of {exercise} to be {' or '.join(allowed)}, got {side!r}")
    if min(period_s, rate_hz, height_m) <= 0 or min(repetitions, rest_s) < 0:
        raise ValueError("expected period_s, rate_hz and height_m above 0, and repetitions and rest_s of 0 or more")

    fault = impairment or Impairment("left")
    faults = {s: fault if s == fault.side else Impairment(s) for s in SIDES}
    pace = dict.fromkeys(SIDES, fault) if legs else faults
    durations = {s: period_s * pace[s].slowness for s in SIDES if side == s or side not in SIDES}
    starts = dict.fromkeys(durations, 0.0)
    if side == "alternating":
        starts["right"] = durations["left"] + rest_s
    cycle_s = max(starts[s] + durations[s] for s in durations) + rest_s
    times = np.arange(round((2 * LEAD_S + max(repetitions * cycle_s - rest_s, 0)) * rate_hz) + 1) / rate_hz

    # From 0 at rest to 1 at the turning point, evenly in time.
    phases: dict[str, Floats] = dict.fromkeys(SIDES, np.zeros_like(times))
    for s in durations:
        count, elapsed = np.divmod(times - LEAD_S - starts[s], cycle_s)
        phases[s] = np.maximum(1 - abs(2 * elapsed / durations[s] - 1), 0) * (count >= 0) * (count < repetitions)

    effort = minimum_jerk(phases[fault.side])
    progress = effort * fault.range_scale
    stance = Stance(
        shank=_between(script.shank, progress),
        thigh=_between(script.thigh, progress),
        trunk=_between(script.trunk, progress) + script.bow * 4 * progress * (1 - progress),
        side_bend=fault.trunk_lean_deg * effort * (-1 if fault.side == "left" else 1),
    )
    arms = {s: _arm(script, times, phases[s], pace[s].range_scale, faults[s]) for s in SIDES}
    return articulate(times, stance, arms, height_m)


def _arm(script: Script, times: Floats, phase: Floats, range_scale: float, fault: Impairment) -> Arm:
    effort = minimum_jerk(phase)
    progress = effort * range_scale
    elevation, elbow = _between(script.elevation, progress), _between(script.elbow, progress)
    onset = max(fault.elbow_bend_from_deg, script.elevation[0])
    if elevation.max() > onset:
        elbow = elbow + np.interp(elevation, [onset, float(elevation.max())], [0, fault.elbow_bend_deg])
    # Fading in over the first quarter of the way out keeps the path free of jumps.
    tremor = fault.tremor_deg * np.sin(2 * np.pi * fault.tremor_hz * times) * minimum_jerk(np.minimum(4 * phase, 1))
    return Arm(
        elevation=np.clip(elevation + tremor, 0, 180),
        plane=_between(script.plane, progress),
        elbow=np.clip(elbow + tremor, 0, MAX_ELBOW_DEG),
        twist=np.full_like(times, script.twist),
        hike_m=fault.shoulder_hike_m * effort,
    )


def _between(ends: tuple[float, float], progress: Floats) -> Floats:
    return ends[0] + (ends[1] - ends[0]) * progress


def minimum_jerk(phase: Floats) -> Floats:
    """The smoothest way from 0 to 1 that starts and ends at rest."""
    return phase**3 * (10 - 15 * phase + 6 * phase**2)
