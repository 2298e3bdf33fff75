"""What is measured over each repetition."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from rehabscope.angles import HAND_ANGLES, joint_of, sided
from rehabscope.geometry import angle_between, dot, length, projected, unit
from rehabscope.joints import SIDES, both, opposite
from rehabscope.motion import Floats, Kinematics
from rehabscope.series import lowpass, median
from rehabscope.v1 import Exercise, Measure
from rehabscope_signal.cleaning import CUTOFF_HZ
from rehabscope_signal.smoothness import ldlj, movement_units, sparc
from rehabscope_signal.swings import Swing

_END_POINT = {"shoulder": "wrist", "elbow": "wrist", "hip": "hip", "knee": "hip", "pelvis": "hip", "trunk": "shoulder"}
# Ranges are read from the angle smoothed to this many times the pace, so that jitter does not add to them.
_HARMONICS, _LEAST_CUTOFF_HZ = 4, 1.5
_FEWEST_FRAMES = 5
_MOSTLY_SEEN = 0.8  # of a repetition, or its extremes may have been missed
_TOUCHING_M, _TOUCHING_SHARE = 0.14, 0.7  # a wrist this near the other forearm, for this much of the way out


class Measurer:
    """Measures the repetitions of one side."""

    def __init__(self, kinematics: Kinematics, exercise: Exercise, side: str, swings: list[Swing]) -> None:
        self._kinematics, self._exercise, self._side = kinematics, exercise, side
        self._rate_hz = kinematics.rate_hz
        pace_hz = self._rate_hz / median(np.array([swing.end - swing.start for swing in swings], float))
        self._angles = {
            angle: lowpass(values, self._rate_hz, max(_HARMONICS * pace_hz, _LEAST_CUTOFF_HZ))
            for angle in (*exercise.angles, *exercise.held_angles)
            if (values := kinematics.angles.get(sided(angle, side))) is not None
        }

    def measures(self, swing: Swing) -> list[Measure]:
        frames = slice(swing.start, swing.end + 1)
        duration = Measure(code="duration", value=(swing.end - swing.start) / self._rate_hz, unit="s")
        found = [duration, *self._ranges(frames, swing), *self._smoothness(swing), *self._compensation(frames)]
        return [measure for measure in found if np.isfinite(measure.value)]

    def helped(self, swing: Swing) -> bool:
        """Whether one hand stayed on the other hand or forearm during the way out."""
        if self._exercise.uses_bar or _END_POINT.get(joint_of(self._exercise.angles[0])) != "wrist":
            return False
        return bool(np.mean(self._hand_gap[swing.out[0] : swing.out[1] + 1] < _TOUCHING_M) >= _TOUCHING_SHARE)

    def _ranges(self, frames: slice, swing: Swing) -> Iterator[Measure]:
        for angle, series in self._angles.items():
            values = series[frames]
            if np.isfinite(values).mean() < _MOSTLY_SEEN or np.isnan(series[[swing.start, swing.peak]]).any():
                continue
            spread = self._kinematics.uncertainty[sided(angle, self._side)][frames]
            low, high = np.nanargmin(values), np.nanargmax(values)
            for code, value, uncertainty in (
                ("range_of_motion", values[high] - values[low], np.hypot(spread[low], spread[high])),
                ("least_angle", values[low], spread[low]),
                ("greatest_angle", values[high], spread[high]),
            ):
                yield Measure(code=code, angle=angle, value=value, unit="deg", uncertainty=uncertainty)
            if angle == self._exercise.angles[0]:
                speed = float(np.fmax.reduce(np.abs(np.diff(values))) * self._rate_hz)
                yield Measure(code="peak_speed", angle=angle, value=speed, unit="deg/s")

    def _smoothness(self, swing: Swing) -> Iterator[Measure]:
        if self._rate_hz < 2 * CUTOFF_HZ - 0.1:
            return
        phases = [self._speed[start : end + 1] for start, end in filter(None, (swing.out, swing.back))]
        if all(len(speed) >= _FEWEST_FRAMES and np.isfinite(speed).all() for speed in phases):
            yield Measure(code="sparc", value=float(np.mean([sparc(v, self._rate_hz) for v in phases])), unit="1")
            yield Measure(code="ldlj", value=float(np.mean([ldlj(v, self._rate_hz) for v in phases])), unit="1")
            yield Measure(code="movement_units", value=sum(movement_units(v, self._rate_hz) for v in phases), unit="1")

    def _compensation(self, frames: slice) -> Iterator[Measure]:
        shoulders, hips = self._pairs["shoulder"][frames], self._pairs["hip"][frames]
        spine = (shoulders - hips).mean(axis=1)
        yield Measure(code="trunk_lean", value=float(np.fmax.reduce(angle_between(spine, spine[0]))), unit="deg")
        if self._side and _END_POINT.get(joint_of(self._exercise.angles[0])) == "wrist":
            own = SIDES.index(self._side)
            height = dot(shoulders[:, own] - hips.mean(axis=1), unit(spine))
            yield Measure(
                code="shoulder_hiking", value=100 * np.fmax.reduce(height - height[0]) / self._width, unit="%"
            )

    @cached_property
    def _pairs(self) -> dict[str, Floats]:
        """Shoulders and hips. From a camera only what the picture shows: depth errs by more than a lean or a shrug."""
        body = self._kinematics.body
        pairs = {part: body.paths(both(part)) for part in ("shoulder", "hip")}
        if body.capture.depth_measured:
            return pairs
        flat = {part: projected(points)[..., :2] for part, points in pairs.items()}
        return {part: points * median(pairs["shoulder"][..., 2]) for part, points in flat.items()}

    @cached_property
    def _width(self) -> float:
        body = self._kinematics.body
        return median(length(body.position("left_shoulder") - body.position("right_shoulder"))) or np.nan

    @cached_property
    def _speed(self) -> Floats:
        """Of the hand, hips or shoulders, in m/s. From a camera, across the picture: the fit smooths depth too much."""
        body, counted = self._kinematics.body, self._exercise.angles[0]
        if counted in HAND_ANGLES:
            path = body.position(f"{self._side}_middle_tip") - body.position(f"{self._side}_hand_base")
        else:
            sides = [self._side] if self._side else SIDES
            path = np.mean([body.position(f"{side}_{_END_POINT[joint_of(counted)]}") for side in sides], axis=0)
            path = path if body.capture.depth_measured else path[:, :2]
        return length(np.gradient(path, axis=0)) * self._rate_hz

    @cached_property
    def _hand_gap(self) -> Floats:
        body, gaps = self._kinematics.body, []
        trust = np.array([1, 1, 1 if body.capture.depth_measured else 0.5])
        for side in SIDES:
            elbow, wrist, other = (
                body.position(name) * trust for name in (f"{side}_elbow", f"{side}_wrist", f"{opposite(side)}_wrist")
            )
            forearm = wrist - elbow
            along = (dot(other - elbow, forearm) / np.maximum(dot(forearm, forearm), 1e-9)).clip(0, 1)
            gaps.append(length(elbow + along[:, None] * forearm - other))
        return np.asarray(np.fmin(*gaps))
