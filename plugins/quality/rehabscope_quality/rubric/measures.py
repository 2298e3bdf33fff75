"""Numbers that describe a set. Each is taken from every repetition, and the median stands for the set.

So neither the number of repetitions nor the time before, between and after them is among the numbers.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rehabscope.motion import Floats
from rehabscope.v1 import Direction, Exercise
from rehabscope_quality.rubric.picture import STEPS, Picture
from rehabscope_quality.rubric.signals import LEADS, SIGNALS, curves_of

_STILL = 1.0  # in degrees, or hundredths of the trunk (5 mm): less movement than this is a pose network's noise


@dataclass(frozen=True)
class Measure:
    name: str
    family: str  # measures of one kind, which share a weight in the regression
    topic: str  # measures of one topic are reported together
    words: str
    unit: str
    floor: float | None = None  # a size is judged by ratio, as the logarithm of itself plus this


_NAMES = list(SIGNALS)
_POSTURES = [place for place, signal in enumerate(SIGNALS.values()) if signal.kind == "posture"]
_SIDEWAYS = np.array([signal.kind == "sideways" for signal in SIGNALS.values()])
_PAIRS = np.array([(a, b) for a, b in combinations(range(len(SIGNALS)), 2) if _SIDEWAYS[a] == _SIDEWAYS[b]]).T
_LEVELS = {
    "high": "greatest {}",
    "low": "least {}",
    "mean": "mean {}",
    "far": "{} at the turning point",
    "near": "{} at the start",
}


def _catalogue() -> list[Measure]:
    found = [
        Measure("duration", "timing", "pace", "time for a repetition", "s", 0),
        Measure("detour", "timing", "pace", "path of a repetition against its range", "×", 0),
        Measure("steadiness", "timing", "pace", "mean speed against top speed", "%"),
        Measure("dwell", "timing", "pace", "time near the ends of the range", "%"),
        Measure("duration.spread", "timing", "consistency", "variation in time between repetitions", "%", 3),
        Measure("range.spread", "timing", "consistency", "variation in range between repetitions", "%", 3),
        Measure("angle.travel", "timing", "range", "range of the main angle", "°", _STILL),
    ]
    for statistic, words in _LEVELS.items():
        for name in (_NAMES[place] for place in _POSTURES):
            s = SIGNALS[name]
            found.append(Measure(f"{name}.{statistic}", "posture", name, words.format(s.words), s.unit))
    each = SIGNALS.items()
    found += [Measure(f"{n}.travel", "travel", n, f"change in {s.words}", s.unit, _STILL) for n, s in each]
    found += [
        Measure(f"{n}.spread", "spread", "consistency", f"inconsistency in {s.words}", s.unit, _STILL) for n, s in each
    ]
    for a, b in ((_NAMES[a], _NAMES[b]) for a, b in _PAIRS.T):
        words = f"correlation of {SIGNALS[a].words} with {SIGNALS[b].words}"
        found.append(Measure(f"{a}~{b}", "coordination", "coordination", words, ""))
    return found


MEASURES = _catalogue()
_BY_RATIO = np.array([measure.floor is not None for measure in MEASURES])
_FLOORS = np.array([measure.floor or 0 for measure in MEASURES])


def measure(picture: Picture, exercise: Exercise) -> Floats:
    """A value for each of MEASURES, in its own unit. NaN where its joints were not seen."""
    curves, seconds = curves_of(picture), picture.durations_s
    name = LEADS.get(exercise.angles[0], "")
    lead = curves[_NAMES.index(name)] if name else picture.angles[picture.counted]
    high, low = curves.max(axis=-1), curves.min(axis=-1)
    swing = curves - curves.mean(axis=-1, keepdims=True)

    # How far each instant is from the starting posture, from 0 to 1.
    extent = np.maximum(np.ptp(lead, axis=-1, keepdims=True), 1e-9)
    way = (lead - lead.min(axis=-1, keepdims=True)) / extent
    out = np.abs(2 * way - 1) if exercise.direction == Direction.DIRECTION_BOTH_WAYS else way
    if exercise.direction == Direction.DIRECTION_FALLS:
        out = 1 - out
    levels = [high, low, curves.mean(axis=-1), _weighted(curves, out**4), _weighted(curves, (1 - out) ** 4)]

    scaled = swing / np.hypot(swing.std(axis=-1, keepdims=True), _STILL)
    steps = np.abs(np.diff(way))
    timing = [
        np.median(seconds),
        np.median(steps.sum(axis=-1)),
        100 * np.median(steps.mean(axis=-1) / np.maximum(steps.max(axis=-1), 1e-9)),
        100 * np.median((np.abs(2 * way - 1) ** 4).mean(axis=-1)),
        100 * _spread(seconds) / np.median(seconds),
        100 * _spread(extent[:, 0]) / np.median(extent),
        np.nan if name else np.median(extent),
    ]
    each_repetition = [
        *(level[_POSTURES] for level in levels),
        high - low,
    ]
    return np.concatenate(
        [
            np.array(timing),
            np.median(np.concatenate(each_repetition), axis=-1),
            _spread(high) + _spread(low),
            np.median((scaled[_PAIRS[0]] * scaled[_PAIRS[1]]).sum(axis=-1) / STEPS, axis=-1),
        ]
    )


def comparable(values: Floats) -> Floats:
    """The measures on the scale that the regression sees."""
    return np.where(_BY_RATIO, np.log(np.maximum(values + _FLOORS, 1e-6)), values)


def _weighted(curves: Floats, weights: Floats) -> Floats:
    return np.asarray((curves * weights).sum(axis=-1) / np.maximum(weights.sum(axis=-1), 1e-9))


def _spread(values: Floats) -> Floats:
    """The mean difference between two repetitions, which unlike a deviation does not grow with their number."""
    count = values.shape[-1]
    ranks = 2 * np.arange(count) - count + 1
    return np.asarray(
        2 * np.sort(values, axis=-1) @ ranks / (count * (count - 1)) if count > 1 else values[..., 0] * np.nan
    )
