"""Measures how the two sides differ, against what healthy people and the camera account for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import hypot

import numpy as np

from rehabscope.angles import sided
from rehabscope.exercises import typical, whole_repetitions
from rehabscope.geometry import length, projected
from rehabscope.joints import SIDES, opposite
from rehabscope.series import median, quantile
from rehabscope.v1 import Measure
from rehabscope_anomaly.sides.pairing import Pair
from rehabscope_anomaly.verdicts import label_of


@dataclass(frozen=True)
class Limit:
    """A difference counts when it passes both."""

    share: float  # of the larger value
    amount: float  # in the measure's unit


# Each lies above what healthy people show: docs/side-comparison.md has the figures.
_MAIN_RANGE = Limit(0.30, 15)  # of the angle that counts repetitions, with both arms square to the sensor
_OTHER_RANGE = Limit(0.40, 20)  # of legs, of the other angles, and between two recordings
_ASKEW_RANGE = Limit(0.50, 25)  # where the camera does not see both sides alike
_HELD = Limit(0.0, 45)
_DURATION = Limit(0.40, 0.5)
_FEWEST_REPETITIONS = 2  # for all but the range: in a single one, a sensor's glitch passes for a fault
_SEEN = 0.6  # of a repetition
# An elbow that is misplaced, behind a weight say, changes the angles and leaves the hand's path alone. So from
# a camera, a difference counts only if the hand bears it out in the picture, by about half of what the limit implies.
_LESS_TRAVEL = 0.15
_LESS_REACH = 0.04  # an elbow bent by 45° brings the hand 8% nearer to the shoulder


@dataclass(frozen=True)
class Difference:
    kind: str  # "range", "held" or "duration"
    angle: str
    left: float
    right: float
    allowed: float  # the largest difference that healthy people and the error of measurement account for
    doubtful: bool = False  # the picture itself does not bear it out

    @property
    def worse_side(self) -> str:
        return "left" if (self.left < self.right) == (self.kind == "range") else "right"

    @property
    def excess(self) -> float:
        """1 at the limit."""
        return abs(self.left - self.right) / self.allowed

    @property
    def label(self) -> str:
        return label_of(self.excess, self.doubtful)

    def of(self, side: str) -> float:
        return self.left if side == "left" else self.right


def differences(pair: Pair) -> Iterator[Difference]:
    """Whatever was measured on both sides. A far arm that looks worse may be weak or lost, and is left out."""
    for difference in _measured(pair):
        if difference.label == "normal" or not _far_arm(pair, difference.worse_side):
            yield replace(difference, doubtful=_hand_disagrees(pair, difference))


def _measured(pair: Pair) -> Iterator[Difference]:
    """A view from an angle supports only the main range."""
    main, *others = pair.exercise.angles
    if not pair.square_on:
        yield from _compared("range", main, _ranges(pair, main), _ASKEW_RANGE)
        return
    limit = _MAIN_RANGE if pair.together and pair.limb == "arm" else _OTHER_RANGE
    yield from _compared("range", main, _ranges(pair, main), limit)
    for angle in others:
        yield from _compared("range", angle, _ranges(pair, angle), _OTHER_RANGE)
    if all(len(whole_repetitions(pair.of(side).set, side)) >= _FEWEST_REPETITIONS for side in SIDES):
        for angle in pair.exercise.held_angles:
            yield from _compared("held", angle, _typical(pair, "greatest_angle", angle), _HELD)
        if pair.together:  # between two recordings, pace is the patient's choice
            yield from _compared("duration", main, _typical(pair, "duration", ""), _DURATION)


def _compared(kind: str, angle: str, measures: list[Measure | None], limit: Limit) -> Iterator[Difference]:
    left, right = measures
    if left is not None and right is not None:
        error = hypot(left.uncertainty, right.uncertainty)
        allowed = max(limit.share * max(left.value, right.value), limit.amount, error)
        yield Difference(kind, angle, left.value, right.value, allowed)


def _typical(pair: Pair, code: str, angle: str) -> list[Measure | None]:
    return [typical(pair.of(side).set, side, code, angle) for side in SIDES]


def _ranges(pair: Pair, angle: str) -> list[Measure | None]:
    measures = _typical(pair, "range_of_motion", angle)
    still = pair.left.set.still_sides if pair.together else ()
    return [_while_still(pair, side, angle) if side in still else m for side, m in zip(SIDES, measures, strict=True)]


def _while_still(pair: Pair, side: str, angle: str) -> Measure | None:
    """A side that makes no repetitions is measured over those of the other."""
    kinematics = pair.left.kinematics
    if (series := kinematics.angles.get(sided(angle, side))) is None:
        return None
    spans = [series[kinematics.frames(r.start_s, r.end_s)] for r in whole_repetitions(pair.left.set, opposite(side))]
    ranges = [quantile(span, 0.95) - quantile(span, 0.05) for span in spans if np.isfinite(span).mean() >= _SEEN]
    return Measure(value=median(np.array(ranges))) if ranges and 2 * len(ranges) >= len(spans) else None


def _far_arm(pair: Pair, side: str) -> bool:
    """From an angle, the network half guesses the arm beyond the trunk, and a guessed arm moves too little."""
    return pair.together and not pair.square_on and pair.limb == "arm" and side != pair.left.kinematics.near_side()


def _hand_disagrees(pair: Pair, difference: Difference) -> bool:
    if pair.limb != "arm" or difference.kind == "duration" or pair.left.kinematics.body.capture.depth_measured:
        return False
    (travel, reach), (other_travel, other_reach) = (
        _hand_path(pair, side) for side in (difference.worse_side, opposite(difference.worse_side))
    )
    as_far = reach > (1 - _LESS_REACH) * other_reach
    if difference.kind == "range":  # in a raise, a bending elbow lifts the hand as the shoulder should have
        return travel > (1 - _LESS_TRAVEL) * other_travel and (as_far or not pair.exercise.held_angles)
    return as_far


def _hand_path(pair: Pair, side: str) -> tuple[float, float]:
    """Across the picture: how far the wrist travels, and its least distance from the shoulder. NaN for a still arm."""
    kinematics = pair.of(side).kinematics
    wrist, shoulder = (kinematics.body.position(f"{side}_{part}") for part in ("wrist", "shoulder"))
    arm = (projected(wrist) - projected(shoulder))[:, :2] * median(shoulder[:, 2])  # without the fit
    paths = [arm[kinematics.frames(r.start_s, r.end_s)] for r in whole_repetitions(pair.of(side).set, side)]
    travels = [length(np.fmax.reduce(path) - np.fmin.reduce(path)) for path in paths]
    return median(np.array(travels)), median(np.array([np.fmin.reduce(length(path)) for path in paths]))
