"""Items 13, 15 and 16. What tells 0 from 1 is when a fault appears, and not how high the arm goes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rehabscope.motion import Floats
from rehabscope.series import bridged, extent, median, quantile, runs
from rehabscope_fma.clips import Clip, seen
from rehabscope_fma.definitions import threshold
from rehabscope_fma.rules.grading import NotScored, Range, Reading, Result, stroke, unseen, wrong

_HIGHEST_START_DEG = 40  # above the item's own start; any higher, and the outset was not seen
_PLANE_SHOWS_DEG = 25  # of elevation. Below it, a small sway is a large change of plane.
_NEAR_THE_START_DEG = 30
_BENT_AT_REST_DEG, _PRESS_DEG = 60, 30
_PICTURED_DRIFT_ERROR_DEG = 8
_ONSET = 0.25  # of the way from an angle's first value to its greatest


@dataclass(frozen=True)
class Raise:
    item: str
    start_deg: float
    end_deg: float
    full: str  # the threshold's name
    plane_deg: float  # 0 sideways, 90 forwards

    def __call__(self, clip: Clip, others: Sequence[Clip]) -> Iterator[Result]:
        asked = Range(
            self.item, threshold(self.full), min(self.end_deg, 165), threshold("moved_deg"), "reached {:.0f}°".format
        )
        yardstick = [
            reading for other in others for frames in other.attempts if (reading := self._reading(other, frames))
        ]
        for frames in clip.attempts:
            reading = self._reading(clip, frames)
            if not (reading and seen(clip.plain_bend[self._way_up(clip, frames)])):
                yield unseen(self.item, clip, "arm")
            else:
                yield self._refusal(clip, frames, reading) or self._graded(
                    clip, frames, asked.grade(reading, yardstick), others
                )

    def _reading(self, clip: Clip, frames: slice) -> Reading | None:
        reading = stroke(clip.angle("shoulder_elevation")[frames], clip.error("shoulder_elevation", frames))
        if not reading:
            return None
        return replace(reading, moved=0 if clip.still else min(reading.moved, reading.reached - self.start_deg))

    def _way_up(self, clip: Clip, frames: slice) -> slice:
        """The part of the rise that the item is about: to 90°, or from there on."""
        elevation = bridged(clip.angle("shoulder_elevation")[frames])
        top = int(np.argmax(elevation - np.minimum.accumulate(elevation)))
        if clip.still:
            return frames
        low = np.flatnonzero(elevation[: top + 1] <= max(float(elevation[: top + 1].min()) + 3, self.start_deg))[-1]
        high = low + np.argmax(elevation[low : top + 1] >= min(self.end_deg, elevation[top]))
        return slice(frames.start + low, frames.start + max(high, low + 1) + 1)

    def _refusal(self, clip: Clip, frames: slice, reading: Reading) -> NotScored | None:
        """A poor attempt and another movement can look alike. Then it is the examiner who must say."""
        rise = replace(self, start_deg=0, end_deg=180)._way_up(clip, frames)
        elevation, elbow = bridged(clip.angle("shoulder_elevation")[rise]), bridged(clip.angle("elbow_flexion")[rise])
        start = quantile(clip.angle("shoulder_elevation")[frames], 0.02)
        held_there = clip.exercise.examination and start > self.start_deg - _NEAR_THE_START_DEG
        if self.start_deg and not held_there and reading.reached < self.start_deg + _NEAR_THE_START_DEG:
            why = "The arm was not held at shoulder height, and did not go far above it."
            return NotScored(self.item, "no_start_position", why, "If it cannot get there, the form gives 0.")
        if start > self.start_deg + _HIGHEST_START_DEG:
            return wrong(self.item, clip, f"the arm starts at {start:.0f}°")
        if clip.still:
            return None
        if reading.moved < threshold("moved_deg") or np.ptp(elevation) < min(
            extent(clip.angle("elbow_flexion")[frames]) / 2, 40
        ):
            return wrong(self.item, clip, "the arm moves, but hardly at the shoulder")
        if elbow[0] > _BENT_AT_REST_DEG and elbow[-1] < elbow[0] - _PRESS_DEG:
            return wrong(self.item, clip, "the elbow straightens, as in a press")
        # An arm that drifts by synergy does not make a flawless raise in the other plane.
        drift = self._drift(clip)[rise][(elevation > 45) & (elevation < 125)]
        straight = not median(clip.plain_bend[rise]) > 2 * threshold("straight_deg")
        throughout = quantile(self._drift(clip)[rise][elevation < 125], 0.05) > threshold("drift_deg") and median(
            drift
        ) > threshold("other_plane_deg")
        if straight and throughout and reading.reached > threshold("full_90_deg") - reading.error:
            return wrong(self.item, clip, f"the straight arm rises {'sideways' if self.plane_deg else 'forwards'}")
        return None

    def _graded(self, clip: Clip, frames: slice, result: Result, others: Sequence[Clip]) -> Result:
        if isinstance(result, NotScored) or not result.value:
            return result
        way = self._way_up(clip, frames)
        elevation, errors = bridged(clip.angle("shoulder_elevation")[way]), threshold("errors")
        checks = [("the elbow bent", clip.plain_bend, "straight_deg", "elbow_flexion")]
        if self.plane_deg:  # for abduction, the form does not ask about the plane
            checks.append(("the arm drifted sideways", self._drift(clip), "drift_deg", "shoulder_plane"))
        for words, values, name, angle in checks:
            error = np.nan_to_num(clip.error(angle, way), nan=20)
            if name == "drift_deg" and _pictured_from_the_front(clip):
                error = min(error, _PICTURED_DRIFT_ERROR_DEG)
            limit, own = threshold(name) + errors * error, values[way]
            if name == "straight_deg":  # what the unaffected arm shows too is the view's doing, or the patient's habit
                bends = [
                    quantile(other.plain_bend[self._way_up(other, each)], 1)
                    for other in others
                    for each in other.attempts
                ]
                limit = float(np.fmax(limit, min(np.fmin.reduce(bends, initial=np.nan), limit + error) + error / 2))
            lasting = [run for run in runs(own > limit) if _lasts(run, len(own), clip.kinematics.rate_hz)]
            if lasting:
                onset = _onset(own, lasting[0].start, threshold(name))
                late_deg = elevation[onset] - elevation[0] - threshold("outset_deg")
                # A drift can be seen only once the arm is some way up. If it is absent then, it came later.
                late = bool(
                    late_deg >= 0
                    if self.start_deg or name != "drift_deg"
                    else (own[: onset + 1] < threshold(name)).any()
                )
                if late < result.value:
                    result = replace(
                        result,
                        value=int(late),
                        close_call=bool(abs(late_deg) < 5 or quantile(own, 1) < limit + error / 2),
                    )
                when = f"from {elevation[onset]:.0f}° on" if late else "from the outset"
                result = replace(
                    result, evidence=f"{result.evidence}; {words} {when}, by up to {quantile(own, 1):.0f}°"
                )
            elif quantile(own, 1) > limit - error / 2:
                near = f"{words} by up to {quantile(own, 1):.0f}°, which may be the error of measurement"
                result = replace(result, evidence=f"{result.evidence}; {near}", close_call=True)
        return (
            replace(result, evidence=f"{result.evidence}. The forearm's turn was not measured")
            if not self.plane_deg
            else result
        )

    def _drift(self, clip: Clip) -> Floats:
        """Degrees out of the plane of the raise: outwards from a forward one, and forwards from a sideways one."""
        elevation, plane = clip.angle("shoulder_elevation"), clip.angle("shoulder_plane")
        if _pictured_from_the_front(clip):  # the picture itself shows how far out the elbow is
            outwards = clip.path("elbow")[:, 0] * (1 if clip.side == "left" else -1) / clip.kinematics.bone_lengths_m[0]
            plane = np.degrees(np.arccos((outwards / np.sin(np.radians(elevation)).clip(0.1)).clip(-1, 1)))
        off = np.radians((self.plane_deg - plane) * (1 if self.plane_deg else -1))
        overhead = np.arcsin(np.sin(np.radians(elevation)) * np.sin(off))  # where the plane itself means little
        return np.degrees(np.where(elevation < _PLANE_SHOWS_DEG, np.nan, np.where(elevation > 90, overhead, off)))


def _pictured_from_the_front(clip: Clip) -> bool:
    """A pose network's 3D estimate alone has a view, but no picture that bones were fitted to."""
    return clip.performance.set.view == "front" and bool(clip.kinematics.bone_lengths_m)


def _lasts(run: slice, frames: int, rate_hz: float) -> bool:
    """A fault that is still there at the end of the way has not gone away."""
    return bool((run.stop - run.start) * (2 if run.stop == frames else 1) >= threshold("fault_s") * rate_hz)


def _onset(values: Floats, passed: int, normal: float) -> int:
    """A fault begins before it can be told from the error, so it is followed back from the frame where it passed."""
    known = values[np.isfinite(values)]
    rest = min(median(known[:2]), normal)
    before = np.flatnonzero(~(values[:passed] > rest + _ONSET * (known.max() - rest)))
    return int(before[-1]) if before.size else 0


FLEXION_90 = Raise("13", 0, 90, "full_90_deg", 90)
ABDUCTION_90 = Raise("15", 0, 90, "full_90_deg", 0)
FLEXION_180 = Raise("16", 90, 180, "full_180_deg", 90)
