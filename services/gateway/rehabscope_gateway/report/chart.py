"""The geometry of a line chart.

Lines are drawn in a box that is stretched to the page, and labels are placed by percentage outside
that box, so text keeps its size from a phone to a sheet of paper.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rehabscope.motion import Floats
from rehabscope.series import runs
from rehabscope.v1 import Curve

WIDTH, HEIGHT = 2000, 500  # of the box; whole units are under a pixel at any width, and keep the paths short
_LINE_POINTS, _BAND_POINTS = 600, 300  # about, across the box
_MOST_DOTS = 24  # so few points, such as visits, are each marked
_DECIMAL_STEPS = (1, 2, 5, 10)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float
    label: Callable[[float], str] = lambda value: f"{value:zg}".replace("-", "−")

    @classmethod
    def covering(cls, values: Iterable[Floats], margin: float = 0) -> Self:
        """With about five round steps, and a share of its length to spare at each end."""
        low, high = extent(values)
        rough = (high - low) / 6
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * m for m in _DECIMAL_STEPS if power * m >= rough * 0.999)
        return cls(low - margin * (high - low), high + margin * (high - low), step)

    def percent(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self) -> list[tuple[float, str]]:
        steps = range(math.ceil(self.low / self.step - 1e-6), math.floor(self.high / self.step + 1e-6) + 1)
        return [(self.percent(n * self.step), self.label(n * self.step)) for n in steps]


@dataclass(frozen=True)
class Shade:
    """A stretch of the horizontal axis, in percent."""

    start: float
    width: float
    label: str
    style: str


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    lines: list[tuple[str, str]]  # style and SVG path
    bands: list[tuple[str, str]]
    shades: Sequence[Shade] = ()


def extent(values: Iterable[Floats]) -> tuple[float, float]:
    """The least and the greatest known value, moved apart if they are one."""
    joined = np.concatenate([np.empty(0), *values])
    known = joined[np.isfinite(joined)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
    margin = max(abs(low) / 10, 1) * (high == low)
    return low - margin, high + margin


def line(x: Floats, y: Floats, x_axis: Axis, y_axis: Axis) -> str:
    """A path that breaks at every gap. Thinning keeps each stretch's extremes, so that no peak is cut off."""
    paths, stride = [], 2 * len(x) // _LINE_POINTS
    for run in runs(np.isfinite(x) & np.isfinite(y)):
        xs, ys = x[run], y[run]
        if stride > 2:
            blocks, starts = _blocks(ys, stride), np.arange(0, len(ys), stride)
            kept = np.r_[0, starts + blocks.argmin(axis=1), starts + blocks.argmax(axis=1), len(ys) - 1]
            kept = np.sort(kept.clip(max=len(ys) - 1))
            xs, ys = xs[kept], ys[kept]
        paths.append(_path(xs, ys, x_axis, y_axis))
    return "".join(paths)


def band(x: Floats, low: Floats, high: Floats, x_axis: Axis, y_axis: Axis) -> str:
    paths, stride = [], max(len(x) // _BAND_POINTS, 1)
    for run in runs(np.isfinite(x) & np.isfinite(low) & np.isfinite(high)):
        xs = _blocks(x[run], stride).mean(axis=1)
        lows, highs = _blocks(low[run], stride).min(axis=1), _blocks(high[run], stride).max(axis=1)
        paths.append(_path(np.r_[xs, xs[::-1]], np.r_[highs, lows[::-1]], x_axis, y_axis) + "z")
    return "".join(paths)


def of_curve(curve: Curve) -> Plot:
    """A model's curves. One whose length differs from that of x is cut, or ends early."""
    x = np.array(curve.x, float)

    def along_x(values: Sequence[float]) -> Floats:
        return np.append(np.array(values, float), np.full(len(x), np.nan))[: len(x)]

    ys, low, high = [along_x(each.y) for each in curve.lines], along_x(curve.band_low), along_x(curve.band_high)
    x_axis, y_axis = Axis.covering([x]), Axis.covering([*ys, low, high], margin=0.05)
    lines = [(line_style(place), line(x, y, x_axis, y_axis)) for place, y in enumerate(ys)]
    for place, y in enumerate(ys if len(x) <= _MOST_DOTS else ()):
        dots = (line(x[point : point + 1], y[point : point + 1], x_axis, y_axis) for point in range(len(x)))
        lines.append((f"{line_style(place)} dots", "".join(dots)))
    return Plot(x_axis, y_axis, lines, [("reference", band(x, low, high, x_axis, y_axis))])


def line_style(place: int) -> str:
    """Not the styles of left and right, since a model's first line may be either."""
    return f"series-{place % 4}"


def _blocks(values: Floats, stride: int) -> Floats:
    return np.append(values, np.full(-len(values) % stride, values[-1])).reshape(-1, stride)


def _path(x: Floats, y: Floats, x_axis: Axis, y_axis: Axis) -> str:
    across = (x - x_axis.low) / (x_axis.high - x_axis.low) * WIDTH
    down = (y_axis.high - y) / (y_axis.high - y_axis.low) * HEIGHT
    points = np.rint(np.c_[across, down]).astype(int)
    steps = " ".join(map(str, np.diff(points, axis=0).ravel().tolist())) or "0 0"  # a lone sample is a dot
    return f"M{points[0, 0]} {points[0, 1]}l{steps}".replace(" -", "-")
