"""A set as one camera sees it, whatever recorded it, with the body's size and the time at rest taken out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rehabscope.angles import sided
from rehabscope.geometry import length
from rehabscope.joints import SIDES, both
from rehabscope.motion import Floats, Mask
from rehabscope.networks.inputs import sampled
from rehabscope.plugin import Performance
from rehabscope.series import bridged, lowpass, median, quantile
from rehabscope.v1 import Repetition, Set

PARTS = ("shoulder", "elbow", "wrist", "hip", "knee")
"""No ankles, which Kinect loses in one KIMORE recording in seven, and no head, which each source places its own way."""

STEPS = 32  # instants in a repetition
_CUTOFF_HZ = 2.0  # the exercise lies below this, and a sensor's jitter, which grows with distance, above
_SEEN_SHARE = 0.3  # of the instants; the gaps of a joint that is seen for less are not bridged
# The camera that a depth sensor's joints are shown to, in trunk lengths: about 3 m away, at the middle of the trunk.
_DISTANCE = 6.0
_TRUNK_PER_SHOULDERS = 1.5  # 0.50 m over 0.33 m, for a patient whose hips are out of the picture
_UNBENT = 0.8  # the quantile of a length that stands for its full, unshortened size


@dataclass(frozen=True, eq=False)
class Picture:
    """Lengths are in trunk lengths. x points to the patient's left and y up, along the trunk's usual axis."""

    points: Floats  # (parts, sides, repetitions, STEPS, 2); NaN throughout for a joint that was not seen
    durations_s: Floats  # (repetitions,)
    arms: tuple[int, ...]  # the sides that work, as indices into SIDES
    forwards: Floats  # (parts, sides, repetitions, STEPS): out of the picture, which a camera only estimates
    angles: Mapping[str, Floats]  # the clinical ones, each (repetitions, STEPS) in degrees
    counted: str  # the one that counts repetitions
    recline_deg: float  # of the trunk from the picture's vertical

    def pair(self, part: str) -> Floats:
        """The left and the right joint, (2, repetitions, STEPS, 2)."""
        return np.asarray(self.points[PARTS.index(part)])


def scored_repetitions(exercise_set: Set) -> list[Repetition]:
    """The whole repetitions of the side that made the most."""
    whole = [r for r in exercise_set.repetitions if not r.partial and r.end_s > r.start_s]
    return max(([r for r in whole if r.side == side] for side in ("", *SIDES)), key=len)


def picture_of(performance: Performance) -> Picture:
    """The set must have a whole repetition."""
    kinematics, repetitions = performance.kinematics, scored_repetitions(performance.set)
    frames = kinematics.frames(repetitions[0].start_s, repetitions[-1].end_s)
    times = kinematics.times[frames]
    instants = np.array([np.linspace(r.start_s, r.end_s, STEPS) for r in repetitions])
    at = np.interp(instants, times, np.arange(len(times)))

    body = kinematics.body.select(both(*PARTS))
    assert body.positions is not None
    positions = body.positions[frames].astype(float)
    known: Mask = np.isfinite(positions[..., 0])
    seen = known[at.round().astype(int)].mean(axis=(0, 1))
    solid = _facing(_sampled(positions, kinematics.rate_hz, at, seen))
    if body.capture.depth_measured or body.pixels is None:
        # Everybody is put at one distance for their size, so the sensor's own place leaves no trace in the picture.
        points = solid[..., :2] / np.maximum(_DISTANCE + solid[..., 2:], 1)
    else:
        points = _sampled(np.where(known[..., None], body.pixels[frames], np.nan), kinematics.rate_hz, at, seen)
    points, recline_deg = upright(points * [1, -1])

    angles = np.stack([values[frames] for values in kinematics.angles.values()], axis=1)
    shown = np.isfinite(angles)[at.round().astype(int)].mean(axis=(0, 1))
    curves = _smoothed_at(angles, kinematics.rate_hz, at, shown)
    side = repetitions[0].side
    one_arm = side in SIDES and performance.set.side in (*SIDES, "alternating")
    return Picture(
        points=points,
        durations_s=instants[:, -1] - instants[:, 0],
        arms=(SIDES.index(side),) if one_arm else (0, 1),
        forwards=-solid[..., 2],
        angles=dict(zip(kinematics.angles, curves, strict=True)),
        counted=sided(performance.set.exercise.angles[0], side),
        recline_deg=recline_deg,
    )


def upright(points: Floats) -> tuple[Floats, float]:
    """The points in trunk lengths, turned so that the trunk's usual axis is vertical, and the angle of that turn."""
    shoulders = points[PARTS.index("shoulder")]
    trunk = _trunk(points)
    if np.isnan(trunk).any():
        trunk = _TRUNK_PER_SHOULDERS * (shoulders[0] - shoulders[1])[..., ::-1] * [-1, 1]
    turn = np.arctan2(*_usual(trunk))
    axes = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    size = np.maximum(full_length(length(trunk)), 1e-9)
    return (points - _usual(shoulders)) @ axes / size, abs(float(np.degrees(turn)))


def full_length(lengths: Floats) -> float:
    return quantile(lengths, _UNBENT)


def _smoothed_at(values: Floats, rate_hz: float, at: Floats, seen: Floats) -> Floats:
    """From (frames, columns, ...) to (columns, repetitions, STEPS, ...). `at` is in frames, with fractions."""
    smooth = lowpass(bridged(values), rate_hz, _CUTOFF_HZ)
    smooth[:, seen < _SEEN_SHARE] = np.nan
    return np.moveaxis(sampled(smooth, at), 2, 0)


def _sampled(paths: Floats, rate_hz: float, at: Floats, seen: Floats) -> Floats:
    return _smoothed_at(paths, rate_hz, at, seen).reshape(len(PARTS), 2, *at.shape, -1)


def _facing(positions: Floats) -> Floats:
    """In trunk lengths from the middle of the trunk's usual place, turned to face the camera."""
    shoulders, trunk = positions[PARTS.index("shoulder")], _trunk(positions)
    leftwards = _usual(shoulders[0] - shoulders[1])
    size = median(length(trunk))
    if np.isnan(size):
        size = _TRUNK_PER_SHOULDERS * float(length(leftwards))
    turn = np.arctan2(leftwards[2], leftwards[0])
    x, y, z = np.moveaxis(positions - _usual(shoulders) + np.nan_to_num(_usual(trunk)) / 2, -1, 0)
    turned = [x * np.cos(turn) + z * np.sin(turn), y, z * np.cos(turn) - x * np.sin(turn)]
    return np.asarray(np.stack(turned, axis=-1) / size)


def _trunk(points: Floats) -> Floats:
    return np.asarray((points[PARTS.index("shoulder")] - points[PARTS.index("hip")]).mean(axis=0))


def _usual(vectors: Floats) -> Floats:
    return np.array([median(axis) for axis in np.moveaxis(vectors, -1, 0)])
