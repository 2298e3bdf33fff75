"""Smoothness of one movement, from its speed. The speed must not have been filtered below 6 Hz."""

import numpy as np

from rehabscope.motion import Floats

# Balasubramanian et al. 2015, with the authors' defaults.
_SPARC_PADDING, _SPARC_CUTOFF_HZ, _SPARC_THRESHOLD = 4, 10.0, 0.05
# Alt Murphy's rule is a rise of 20 mm/s, 150 ms after the last. Video jitter passes that,
# so a share of the peak applies too.
_UNIT_RISE_M_S, _UNIT_RISE_SHARE, _UNIT_SPACING_S = 0.02, 0.1, 0.15


def sparc(speed: Floats, rate_hz: float) -> float:
    """The spectral arc length: negative, and nearer zero when smoother. NaN for no movement."""
    if not speed.any():
        return np.nan
    size = 2 ** (int(np.ceil(np.log2(len(speed)))) + _SPARC_PADDING)
    spectrum = np.abs(np.fft.rfft(speed, size))
    spectrum = (spectrum / spectrum.max())[np.fft.rfftfreq(size, 1 / rate_hz) <= _SPARC_CUTOFF_HZ]
    first, last = np.flatnonzero(spectrum >= _SPARC_THRESHOLD)[[0, -1]]
    return -float(np.hypot(1 / max(last - first, 1), np.diff(spectrum[first : last + 1])).sum())


def ldlj(speed: Floats, rate_hz: float) -> float:
    """The log dimensionless jerk: negative, and nearer zero when smoother. NaN for no movement."""
    jerk = np.diff(speed, 2) * rate_hz**2
    if not jerk.any():
        return np.nan
    return -float(np.log((len(speed) / rate_hz) ** 3 / np.abs(speed).max() ** 2 * (jerk**2).sum() / rate_hz))


def movement_units(speed_m_s: Floats, rate_hz: float) -> int:
    """How many times the movement speeds up anew. A healthy reach does so once."""
    padded = np.r_[0, speed_m_s, 0]
    rising = np.diff(padded) > 0
    peaks, lows = 1 + np.flatnonzero(rising[:-1] & ~rising[1:]), np.r_[0, 1 + np.flatnonzero(~rising[:-1] & rising[1:])]
    rises = padded[peaks] - padded[lows[np.searchsorted(lows, peaks) - 1]]
    count, latest = 0, -np.inf
    for peak in peaks[rises > max(_UNIT_RISE_M_S, _UNIT_RISE_SHARE * padded.max())]:
        if (peak - latest) / rate_hz >= _UNIT_SPACING_S:
            count, latest = count + 1, peak
    return count
