"""Operations on values sampled at even times. Time is the first axis, and NaN is missing."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rehabscope.motion import Floats, Mask

_THIRD_DIFFERENCE = np.array([-1.0, 3, -3, 1])
_LOWEST_CUTOFF = 1 / 600  # of the sampling rate; below it the smoother's equations pass double precision


def runs(mask: Mask) -> list[slice]:
    """Each unbroken stretch of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def bridged(values: Floats) -> Floats:
    """Gaps filled by straight lines, and the ends held. A column with no value at all becomes zero."""
    columns = values.reshape(len(values), -1).astype(float)
    frames = np.arange(len(values))
    for column in np.flatnonzero(np.isnan(columns).any(axis=0)):
        known = np.isfinite(columns[:, column])
        columns[:, column] = np.interp(frames, frames[known], columns[known, column]) if known.any() else 0
    return columns.reshape(values.shape)


def median(values: Floats) -> float:
    """The median of the known values; NaN, without a warning, when there are none."""
    return quantile(values, 0.5)


def quantile(values: Floats, share: float) -> float:
    known = values[np.isfinite(values)]
    return float(np.quantile(known, share)) if known.size else np.nan


def middle(values: Floats) -> Floats:
    """The median of the known values along the first axis; NaN, without a warning, where there are none."""
    if not len(values):
        return np.full(values.shape[1:], np.nan)
    if np.isfinite(values).all():  # the same, without the cost of gathering
        ordered = np.sort(values, axis=0)
        return np.asarray((ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2)
    ordered, last = np.sort(values, axis=0), np.isfinite(values).sum(axis=0, keepdims=True).clip(1) - 1
    return np.asarray(
        (np.take_along_axis(ordered, last // 2, 0) + np.take_along_axis(ordered, (last + 1) // 2, 0))[0] / 2
    )


def extent(values: Floats) -> float:
    """From the least known value to the greatest."""
    return quantile(values, 1) - quantile(values, 0)


def running_median(values: Floats, frames: int) -> Floats:
    """Over an odd number of frames. Gaps are bridged."""
    padding = [(frames // 2, frames // 2)] + [(0, 0)] * (values.ndim - 1)
    return np.sort(sliding_window_view(np.pad(bridged(values), padding, "reflect"), frames, axis=0))[..., frames // 2]


def difference_penalty(frames: int, stencil: Floats) -> Floats:
    """The diagonal and the lower bands of DᵀD, where D applies the stencil at every place that it fits."""
    order = len(stencil) - 1
    bands = np.zeros((order + 1, frames))
    for band in range(order + 1):
        for start, product in enumerate(stencil[: order + 1 - band] * stencil[band:]):
            bands[band, start : start + max(frames - order, 0)] += product
    return bands


def lowpass(values: Floats, rate_hz: float, cutoff_hz: float) -> Floats:
    """Zero-phase smoothing that halves the amplitude at the cut-off. Gaps stay empty.

    This is Whittaker's smoother. It responds like a third-order Butterworth filter run forwards and
    backwards, but needs no padding, so it works on any length and does not bend the ends.
    """
    from scipy.linalg import solveh_banded  # slow to import, and the pose service does not filter

    if len(values) < len(_THIRD_DIFFERENCE):
        return values
    gain_at_cutoff = 2 * np.sin(np.pi * min(max(cutoff_hz / rate_hz, _LOWEST_CUTOFF), 0.5))
    bands = difference_penalty(len(values), _THIRD_DIFFERENCE) / gain_at_cutoff**6
    bands[0] += 1
    smooth = solveh_banded(bands, bridged(values).reshape(len(values), -1), lower=True, check_finite=False)
    return np.where(np.isnan(values), np.nan, smooth.reshape(values.shape))


def turning_points(y: Floats, least: float) -> list[int]:
    """Lows and highs in turn, each at least `least` from the one before."""
    slope = np.sign(np.diff(y))
    candidates = [*(1 + np.flatnonzero(slope[1:] != slope[:-1])).tolist(), len(y) - 1]
    turns: list[int] = []
    low = high = 0
    for frame in candidates:
        if not turns:
            low, high = min(low, frame, key=y.item), max(high, frame, key=y.item)
            turns = sorted((low, high)) if y[high] - y[low] >= least else []
        elif (onwards := (y[frame] - y[turns[-1]]) * np.sign(y[turns[-1]] - y[turns[-2]])) > 0:
            turns[-1] = frame
        elif onwards <= -least:
            turns.append(frame)
    return turns
