"""A recording as strokes: each a movement from one turning point of an angle to the next, with the facts about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rehabscope.angles import HAND_ANGLES
from rehabscope.geometry import angle_between, length, unit
from rehabscope.joints import SIDES, opposite
from rehabscope.motion import Floats, Kinematics
from rehabscope.series import bridged, lowpass, median, middle, runs, turning_points
from rehabscope_classifiers.ours.signals import facing

# The least stroke of each driver. For the hand's angles it is also the unit in which they are compared.
LEAST = {"knee": 25, "elevation": 20, "elbow": 25, "bend": 12, "turn": 30, "sway": 0.15}
LEAST |= {"finger_closure": 80, "wrist_flexion": 45, "forearm_rotation": 60}
_SEEN = 0.5  # of a stroke
_MID_RAISE_DEG = (45, 125)  # where the plane of a raise shows
_SIDE_ON_DEG = 60
_SEATED_DEG = 15  # of the knee's greatest bend
_UP = np.array([0.0, 1, 0])


@dataclass(frozen=True, eq=False)
class Stroke:
    driver: str
    side: str
    start: int  # frames of the recording
    end: int
    facts: Mapping[str, float]  # NaN where it was not seen


def strokes(kinematics: Kinematics, scene: slice) -> Iterator[Stroke]:
    at = facing(kinematics, scene)
    bearing = 0 if kinematics.body.capture.depth_measured else abs(median(kinematics.camera_bearing[scene]))
    sides = [kinematics.near_side(scene)] if bearing > _SIDE_ON_DEG else SIDES  # the far limbs are then guessed
    for side in sides:
        series = _series(kinematics, scene, at, side)
        series["other_knee"] = series["other_knee" if len(sides) > 1 else "knee"]
        for driver, least in LEAST.items():
            if np.isfinite(series[driver]).any() and (side == sides[0] or driver not in ("bend", "turn", "sway")):
                turns = turning_points(values := bridged(series[driver]), least)
                edges = [0, *turns, len(values)]
                for place, (first, last) in enumerate(pairwise(turns)):
                    if np.isfinite(series[driver][first : last + 1]).mean() >= _SEEN:
                        start, end = _moving(values, first, last)
                        low, high = (start, end) if values[end] > values[start] else (end, start)
                        facts = _facts(series, driver, low, high) | {"behind": np.nan}
                        if driver == "knee":
                            near = slice(edges[place], edges[place + 3] + 1)  # this stroke and its neighbours
                            facts["behind"] = _behind_the_feet(values[near], series["behind"][near], high - near.start)
                        yield Stroke(driver, side, scene.start + start, scene.start + end, facts)


def _moving(values: Floats, first: int, last: int) -> tuple[int, int]:
    """Without the rests at either end, in which something else may happen."""
    way = (values[first : last + 1] - values[first]) / (values[last] - values[first])
    end = int(np.argmax(way >= 0.95))
    return first + int(np.flatnonzero(way[:end] <= 0.05)[-1]), first + end


def _series(kinematics: Kinematics, scene: slice, at: Mapping[str, Floats], side: str) -> dict[str, Floats]:
    """Axes are outwards, up and forwards."""
    mirror = np.array([1 if side == "left" else -1, 1, 1])

    def bone(start: str, end: str, own: str = side) -> Floats:
        return np.asarray((at[f"{own}_{end}"] - at[f"{own}_{start}"]) * mirror)

    def centre(part: str) -> Floats:
        return middle(np.stack([at[f"{each}_{part}"] for each in SIDES]))

    def gap(part: str) -> Floats:
        return at[f"left_{part}"] - at[f"right_{part}"]

    arm, forearm, spine = (
        unit(bone("shoulder", "elbow")),
        unit(bone("elbow", "wrist")),
        centre("shoulder") - centre("hip"),
    )
    size = np.nan_to_num(median(length(spine)), nan=0.5)
    reach = median(length(bone("shoulder", "elbow"))) + median(length(bone("elbow", "wrist")))
    knee, other_knee = (
        angle_between(bone("hip", "knee", own), bone("knee", "ankle", own)) for own in (side, opposite(side))
    )
    down = -np.where(np.isnan(spine), _UP, spine) * mirror
    lifted = [angle_between(bone("shoulder", "elbow", own), down) for own in SIDES]
    series = {
        "elevation": lifted[SIDES.index(side)],
        "arms": np.fmin(*lifted),
        "elbow": angle_between(arm, forearm),
        "knee": knee,
        "other_knee": other_knee,
        "bend": np.degrees(np.arctan2(spine[:, 0], spine[:, 1])),
        "turn": np.degrees(np.arctan2(gap("shoulder")[:, 2], gap("shoulder")[:, 0])),
        "sway": centre("hip")[:, 0] / size,
        "shoulder_sway": centre("shoulder")[:, 0] / size,
        "hip_height": centre("hip")[:, 1] / size,
        "behind": (centre("ankle") - (centre("hip") + centre("shoulder")) / 2)[:, 2] / size,
        "arm_out": arm[:, 0],
        "arm_up": arm[:, 1],
        "arm_ahead": arm[:, 2],
        "forearm_up": forearm[:, 1],
        "forearm_ahead": forearm[:, 2],
        "hand_distance": length(bone("shoulder", "wrist")) / reach,
        "hand_height": (centre("wrist") - centre("shoulder"))[:, 1] / size,
        "hands_apart": length(gap("wrist")) / size,
        "feet_apart": np.hypot(gap("ankle")[:, 1], gap("ankle")[:, 2]) / size,
        "foot": at[f"{side}_ankle"][:, 0] / size,
    }
    for name in HAND_ANGLES:
        values = kinematics.angle(f"{side}_{name}")
        series[name] = lowpass(values[scene].astype(float), kinematics.rate_hz, 5)
    return series


def _facts(series: Mapping[str, Floats], driver: str, low: int, high: int) -> dict[str, float]:
    way = np.arange(low, high + 1) if high > low else np.arange(low, high - 1, -1)
    own = {name: values[way][np.isfinite(values[way])] for name, values in series.items()}
    first, last = ({name: values[end] if values.size else np.nan for name, values in own.items()} for end in (0, -1))
    change = {name: last[name] - first[name] for name in own}
    elevation = series["elevation"][way]
    raised = (elevation > min(_MID_RAISE_DEG[0], np.fmax.reduce(elevation) - 5)) & (elevation < _MID_RAISE_DEG[1])
    level = np.sin(np.radians(elevation[raised])).clip(0.1)
    hand = {name: np.ptp(own[name]) / LEAST[name] if own[name].size else 0 for name in HAND_ANGLES}
    return {
        **{name: change[name] for name in LEAST},
        # What is not seen is taken to be still, since legs are often out of the picture and close-ups have no arm.
        **{name: np.nan_to_num(change[name]) for name in ("knee", "bend") if name != driver},
        **({"elbow": np.nan_to_num(change["elbow"])} if driver in HAND_ANGLES else {}),
        "elevation_start": first["elevation"],
        "arms_start": first["arms"],
        "elbow_share": np.nan_to_num(change["elbow"]) / max(abs(change["elevation"]), 1),
        "arm_share": float(
            angle_between(*(np.array([end[f"arm_{axis}"] for axis in ("out", "up", "ahead")]) for end in (first, last)))
        )
        / max(abs(change["elbow"]), 1),
        "forearm_start": first["forearm_up"],
        "forearm_end": last["forearm_up"],
        "forearm_rises": change["forearm_up"],
        "forearm_ahead": min(first["forearm_ahead"], last["forearm_ahead"]),
        "arm_comes_forward": change["arm_ahead"],
        "outwards": median(series["arm_out"][way][raised] / level),
        "ahead": median(series["arm_ahead"][way][raised] / level),
        "hand_nears": -change["hand_distance"],
        "hands_height": median(own["hand_height"]),
        "hands_rise": change["hand_height"],
        "hands_apart": median(own["hands_apart"]),
        "knees_differ": np.nan_to_num(abs(change["knee"] - change["other_knee"])),
        "feet_apart": np.nan_to_num(last["feet_apart"]),
        "steps": np.nan_to_num(abs(change["foot"])),
        "sinks": -change["hip_height"],
        "shoulders_follow": change["shoulder_sway"] / max(abs(change["sway"]), 0.01),
        "rivals": max(size for name, size in hand.items() if name != driver) / max(hand.get(driver, 0), 0.01),
    }


def _behind_the_feet(knee: Floats, behind: Floats, bottom: int) -> float:
    """How far back the trunk gets while the knees stay bent. Without a seat, it has to stay over the feet."""
    low = next(run for run in runs(knee >= knee[bottom] - _SEATED_DEG) if run.start <= bottom < run.stop)
    return float(np.fmax.reduce(behind[low]))
