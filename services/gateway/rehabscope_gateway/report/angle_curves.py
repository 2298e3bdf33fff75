"""A set's angles over time, with its repetitions shaded."""

import math
from dataclasses import dataclass

import numpy as np

from rehabscope.angles import sided, sides_of
from rehabscope.motion import Floats, Kinematics
from rehabscope.v1 import Repetition, Set
from rehabscope_gateway.report.chart import Axis, Plot, Shade, band, extent, line
from rehabscope_gateway.report.wording import clock, number

_STRIP_S, _MOST_STRIPS = 75, 10  # a longer set wraps like text, so that repetitions stay apart on a phone
_CHARACTERS = 36  # of the repetitions' labels that fit across a phone
_TIME_STEPS_S = (0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600)
_ANGLE_STEPS_DEG = (5, 10, 15, 30, 45, 60, 90)
_LEAST_SPAN_DEG = 30  # so that the jitter of a joint at rest does not fill the chart


@dataclass(frozen=True)
class AngleChart:
    angle: str
    sides: list[str]  # those with a curve
    missing: list[str]  # those never measured
    strips: list[Plot]


def charts(kinematics: Kinematics, exercise_set: Set) -> list[AngleChart]:
    exercise = exercise_set.exercise
    return [_chart(kinematics, exercise_set, angle) for angle in (*exercise.angles, *exercise.held_angles)]


def explanation(exercise_set: Set) -> str:
    """How to read the charts, naming only the marks that they have."""
    repetitions = exercise_set.repetitions
    sentences = (
        "The band round a line is one standard deviation of its error. A gap was not measured.",
        "Repetitions are shaded and numbered." * bool(repetitions),
        "One in brackets was seen only in part." * any(r.partial for r in repetitions),
        "In one with a star, one arm may have helped the other." * any(r.helped for r in repetitions),
    )
    return " ".join(filter(None, sentences))


def _chart(kinematics: Kinematics, exercise_set: Set, angle: str) -> AngleChart:
    frames = kinematics.frames(exercise_set.start_s, exercise_set.end_s)
    times, curves = kinematics.times[frames], {}
    for side in sides_of(angle):
        values = kinematics.angles.get(name := sided(angle, side))
        if values is not None and np.isfinite(values[frames]).any() and len(times) > 1:
            curves[side] = values[frames], kinematics.uncertainty[name][frames]
    missing = [side for side in sides_of(angle) if side not in curves]
    if not curves:
        return AngleChart(angle, [], missing, [])

    y = _angle_axis([values + sign * np.nan_to_num(error) for values, error in curves.values() for sign in (-1, 1)])
    shaded, strips = _shaded(exercise_set), []
    for x in _time_axes(float(times[0]), float(times[-1])):
        part = slice(np.searchsorted(times, x.low), np.searchsorted(times, x.high, side="right") + 1)
        at = times[part]
        lines = [(side or "middle", line(at, v[part], x, y)) for side, (v, _) in curves.items()]
        bands = [(side or "middle", band(at, (v - e)[part], (v + e)[part], x, y)) for side, (v, e) in curves.items()]
        strips.append(Plot(x, y, lines, bands, _shades(shaded, x)))
    return AngleChart(angle, list(curves), missing, strips)


def _angle_axis(values: list[Floats]) -> Axis:
    low, high = extent(values)
    high = max(high, low + _LEAST_SPAN_DEG)
    step = next((step for step in _ANGLE_STEPS_DEG if (high - low) / step <= 5), _ANGLE_STEPS_DEG[-1])
    margin = (high - low) / 25
    low = 0 if 0 <= low < step else low - margin
    return Axis(low, high + margin, step, lambda value: f"{number(value, 0)}°")


def _time_axes(start_s: float, end_s: float) -> list[Axis]:
    count = min(math.ceil((end_s - start_s) / _STRIP_S), _MOST_STRIPS)
    length = (end_s - start_s) / count
    step = next((step for step in _TIME_STEPS_S if length / step <= 7), _TIME_STEPS_S[-1])
    label = clock if end_s > _STRIP_S and step >= 1 else lambda value: f"{value:g} s"
    return [Axis(start_s + n * length, start_s + (n + 1) * length, step, label) for n in range(count)]


def _shaded(exercise_set: Set) -> list[tuple[Repetition, str]]:
    """The repetitions of the side that did the most, and those that the other side did alone, with their labels."""
    by_side: dict[str, list[Repetition]] = {}
    for repetition in exercise_set.repetitions:
        by_side.setdefault(repetition.side, []).append(repetition)
    leading, *others = sorted(by_side.values(), key=len, reverse=True) or [[]]
    starts, ends = np.array([r.start_s for r in leading]), np.array([r.end_s for r in leading])
    alone = [r for other in others for r in other if not ((starts <= r.peak_s) & (r.peak_s <= ends)).any()]
    shaded = []
    for repetition in sorted([*leading, *alone], key=lambda r: r.start_s):
        label = f"{repetition.side[:1].upper() * bool(alone)}{repetition.number}{'*' * repetition.helped}"
        shaded.append((repetition, f"({label})" if repetition.partial else label))
    return shaded


def _shades(shaded: list[tuple[Repetition, str]], x: Axis) -> list[Shade]:
    shades, labelled = [], -math.inf
    for place, (repetition, label) in enumerate(shaded):
        start, end = max(x.percent(repetition.start_s), 0), min(x.percent(repetition.end_s), 100)
        if end <= start:
            continue
        middle = (start + end) / 2
        fits = middle - labelled >= 100 * (len(label) + 1) / _CHARACTERS and 0 <= x.percent(repetition.peak_s) <= 100
        labelled = middle if fits else labelled
        style = "partial" if repetition.partial else ("odd", "even")[place % 2]
        shades.append(Shade(start, round(end - start, 2), label * fits, style))
    return shades
