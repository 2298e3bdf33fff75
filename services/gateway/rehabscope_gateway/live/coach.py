"""Provisional angles, the running count and cues, from signal run again and again on the last few seconds."""

import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from rehabscope.angles import in_words, sided, sides_of
from rehabscope.errors import BadRequest, NothingToMeasure
from rehabscope.motion import Track
from rehabscope.services import Signal
from rehabscope.v1 import Capture, Exercise, Keypoints, LiveUpdate, MeasureOptions, RecordingOptions, Repetition
from rehabscope_gateway.measuring import whole_span

_WINDOW_S, _LEAD_S, _LONGEST_WINDOW_S = 4.0, 1.0, 20.0  # it reaches back to before the repetition under way
_SETTLED_S = 0.25  # a repetition that ended this long ago will not grow any more
_SHORT, _LEANING_DEG, _BENT_DEG = 0.8, 12, 50  # of the best range so far; chosen, not fitted


def track_of(joints: Sequence[str], frames: Sequence[tuple[float, Keypoints]]) -> Track:
    def table(name: str, axes: int) -> np.ndarray | None:
        rows = [getattr(keypoints, name) for _, keypoints in frames]
        if any(len(row) not in (0, axes * len(joints)) for row in rows):
            raise BadRequest(f"A frame's {name} must be {axes} for each of the first frame's joints.")
        blank = [np.nan] * (axes * len(joints))
        return np.array([row or blank for row in rows]).reshape(len(rows), -1, axes) if any(rows) else None

    pixels, positions, confidence = table("pixels", 2), table("positions_m", 3), table("confidence", 1)
    if (points := positions if pixels is None else pixels) is None:
        raise NothingToMeasure(
            "Nobody was found in the recording. Film the patient in good light, with head and shoulders in view."
        )
    width, height = (max(getattr(keypoints, name) for _, keypoints in frames) for name in ("width_px", "height_px"))
    capture = Capture(source="live", width_px=width, height_px=height, depth_measured=pixels is None)
    sure = np.isfinite(points[..., 0]) * (
        1.0 if confidence is None else np.nan_to_num(confidence[..., 0], nan=1).clip(0, 1)
    )
    return Track(capture, tuple(joints), np.array([time for time, _ in frames]), sure, pixels, positions)


class Coach:
    """`see` and `update` are quick. `think` is slow, and is called from another thread."""

    def __init__(self, signal: Signal, exercise: Exercise, given: RecordingOptions) -> None:
        self._signal, self._exercise, self._given = signal, exercise, given
        self._joints: Sequence[str] = ()
        self._frames, self._lock = deque[tuple[float, Keypoints]](), threading.Lock()
        self._latest, self._cues = LiveUpdate(), deque[tuple[str, Repetition]]()
        self._counted_until = dict.fromkeys(sides_of(exercise.angles[0]), 0.0)
        self._counts, self._best = dict.fromkeys(self._counted_until, 0), dict.fromkeys(self._counted_until, 0.0)

    def see(self, time_s: float, keypoints: Keypoints) -> None:
        with self._lock:
            self._joints = self._joints or list(keypoints.joints)
            if not self._frames or time_s - self._frames[-1][0] >= 0.9 / self._exercise.sample_rate_hz:
                self._frames.append((time_s, keypoints))
            first = max(
                min(max(self._counted_until.values()) - _LEAD_S, time_s - _WINDOW_S), time_s - _LONGEST_WINDOW_S
            )
            while self._frames[0][0] < first:
                self._frames.popleft()

    def update(self, time_s: float) -> LiveUpdate:
        update = LiveUpdate(time_s=time_s)
        update.MergeFrom(self._latest)
        if self._cues:
            update.cue, repetition = self._cues.popleft()
            update.repetition.CopyFrom(repetition)
        return update

    def think(self) -> None:
        with self._lock:
            frames = list(self._frames)
        with suppress(NothingToMeasure):
            if frames[1:]:
                self._measure(track_of(self._joints, frames))

    def _measure(self, track: Track) -> None:
        kinematics = self._signal.measure([track], MeasureOptions(mirrored=self._given.mirrored))
        span, end_s = whole_span(kinematics, self._exercise), float(kinematics.times[-1])
        span.side = "both" if self._exercise.two_sided else self._given.side
        for repetition in self._signal.segment(kinematics, [span])[0].repetitions:
            side = repetition.side
            ended = len(repetition.phases) == 2 and not repetition.partial and repetition.end_s <= end_s - _SETTLED_S
            if ended and repetition.peak_s > self._counted_until[side]:
                self._counted_until[side] = repetition.end_s
                self._counts[side] += 1
                cue, repetition.number = self._cue(repetition), self._counts[side]
                if cue or self._counts[side] > max(
                    count for other, count in [*self._counts.items(), (None, 0)] if other != side
                ):
                    self._cues.append((cue or "Good.", repetition))
        names = [sided(angle, side) for angle in self._exercise.angles for side in self._counts]
        angles = {name: float(kinematics.angles[name][-1]) for name in names if name in kinematics.angles}
        known = {name: value for name, value in angles.items() if np.isfinite(value)}
        self._latest = LiveUpdate(angles_deg=known, angles_time_s=end_s, repetition_count=max(self._counts.values()))

    def _cue(self, repetition: Repetition) -> str:
        """The one thing most worth mending, if any."""
        values, side = (
            {(measure.code, measure.angle): measure.value for measure in repetition.measures},
            repetition.side,
        )
        covered = values.get(("range_of_motion", self._exercise.angles[0]), np.nan)
        self._best[side] = float(np.fmax(self._best[side], covered))
        for angle in self._exercise.held_angles:
            if values.get(("greatest_angle", angle), 0) > _BENT_DEG:
                return f"Keep your {side} {in_words(angle).split()[0]} straight."
        if (
            self._exercise.angles[0].startswith(("shoulder", "elbow"))
            and values.get(("trunk_lean", ""), 0) > _LEANING_DEG
        ):
            return "Keep your trunk upright."
        if covered < _SHORT * max(self._best.values()):
            return f"Try to go further{f' on the {side}' * bool(side)}."
        return ""
