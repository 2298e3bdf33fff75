"""Makes a track fit to measure: outliers out, even times, short gaps filled, jitter smoothed."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from rehabscope import limits
from rehabscope.errors import UnreadableInput
from rehabscope.geometry import length
from rehabscope.motion import Floats, Mask, Track
from rehabscope.series import lowpass, median, running_median
from rehabscope.swaps import unswapped

CUTOFF_HZ = 6.0  # the least that leaves smoothness measurable
_LONGEST_GAP_S = 0.3
_OUTLIER = 0.3  # trunk lengths from the median of the five nearest frames
_FASTEST_HZ = 120.0
_SPARSEST = 100  # even frames for each one given; beyond it a small file would cost as much as an hour's
_POINTS_AT_ONCE = 20_000  # filters copy their input, so a long recording goes joint by joint


def cleaned(track: Track) -> Track:
    track = unswapped(track)
    track = _evenly_timed(track, _outliers(track))
    rate_hz = 1 / (track.times[1] - track.times[0])

    def smooth(values: Floats | None) -> Floats | None:
        if values is None:
            return None
        for scene, joints in product(scenes(track), _batches(track)):  # in place: these arrays are new
            values[scene, joints] = lowpass(values[scene, joints], rate_hz, CUTOFF_HZ)
        return values

    return replace(track, pixels=smooth(track.pixels), positions=smooth(track.positions))


def scenes(track: Track) -> list[slice]:
    """The frames between one cut and the next."""
    edges = np.unique([0, *np.searchsorted(track.times, track.capture.cuts_s), len(track.times)]).tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)]


def trunk_length(track: Track) -> float:
    """In the units of `Track.points`. Where the trunk is not seen, from the shoulders' width or a palm."""
    for start, end, share in (("shoulder", "hip", 1), ("shoulder", "elbow", 1.8), ("hand_base", "middle_1", 5)):
        points = track.select([f"{side}_{part}" for part in (start, end) for side in ("left", "right")]).points
        if (size := median(length(points[:, :2] - points[:, 2:]))) > 0:
            return share * size
    return np.nan


def _batches(track: Track) -> list[slice]:
    """Of the joints."""
    size = max(_POINTS_AT_ONCE // len(track.times), 1)
    return [slice(first, first + size) for first in range(0, len(track.joints), size)]


def _outliers(track: Track) -> Mask:
    points = track.points
    # The allowance grows between sparse frames, where real movement turns within a window.
    allowed = _OUTLIER * trunk_length(track) * max(median(np.diff(track.times)) * 10, 1)
    stray = np.zeros(points.shape[:2], bool)
    for joints in _batches(track):
        stray[:, joints] = length(points[:, joints] - running_median(points[:, joints], 5)) > allowed
    return stray


def _evenly_timed(track: Track, stray: Mask) -> Track:
    """Resample at the usual spacing. A value is made only between known ones that are close in time."""
    times, duration = track.times, float(track.times[-1] - track.times[0])
    steps = np.diff(times)
    step = max(float(steps[steps < 1.5 * median(steps)].mean()), 1 / _FASTEST_HZ)
    limits.check_length(duration)
    if duration / step > _SPARSEST * len(times):
        raise UnreadableInput(
            f"The frames cover under {1 / _SPARSEST:.0%} of the time from the first to the last. "
            "Correct the stray time or frame number, or trim the recording to the exercise."
        )
    even = np.linspace(times[0], times[-1], max(round(duration / step), 1) + 1)
    slack, longest = step / 100, max(_LONGEST_GAP_S, 1.5 * step) + step
    scene_of = np.searchsorted(track.capture.cuts_s, times, side="right")

    def resample(values: Floats) -> Floats:
        result = np.full((len(even), *values.shape[1:]), np.nan, np.float32)
        for joint in range(values.shape[1]):
            known = np.flatnonzero(np.isfinite(values[:, joint]).all(axis=-1) & ~stray[:, joint])
            if not known.size:
                continue
            at = times[known]
            after, before = np.searchsorted(at, even - slack), np.searchsorted(at, even + slack) - 1
            inside = (after < len(at)) & (before >= 0)
            after, before = known[after.clip(max=len(at) - 1)], known[before.clip(0)]
            near = inside & (times[after] - times[before] <= longest) & (scene_of[after] == scene_of[before])
            for axis in range(values.shape[2]):
                result[near, joint, axis] = np.interp(even[near], at, values[known, joint, axis])
        return result

    found = np.isfinite(track.points[..., :1])
    return replace(
        track,
        times=even,
        confidence=np.nan_to_num(resample(np.where(found, track.confidence[..., None], np.nan))[..., 0]),
        pixels=None if track.pixels is None else resample(track.pixels),
        positions=None if track.positions is None else resample(track.positions),
    )
