"""Fits one body to a whole clip from a single camera.

A joint lies somewhere on the ray through its image point, so only its depth is unknown. The depths
and the bone lengths are found by least squares over five kinds of evidence:

- a bone keeps its length, so the shorter it looks, the more it points along the line of sight;
- each bone's likely slope, which is too rough to measure with, but tells towards from away;
- elbows and knees fold only so far;
- depth changes smoothly;
- a foot that is still in the picture is still.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solveh_banded

from rehabscope.geometry import dot, length, unit
from rehabscope.joints import LIMBS
from rehabscope.motion import Floats
from rehabscope.series import bridged, difference_penalty, lowpass, median
from rehabscope_signal.skeleton import ENDS, GIVE_M, HINGES, KINDS, SLOPES, SPANS, STARTS, TYPICAL_M, columns
from rehabscope_signal.slopes import Slopes

# Standard deviations. The first covers BlazePose's jitter and its way of placing a joint.
_POINT_M = 0.02
_UNSEEN_POINT_M = 0.08
_PROPORTION = 0.12  # of a bone's length about the typical one
_DISTANCE_M = 0.25
_ACCELERATION_M_S2 = 5.0
_PLANTED_M_S = 0.03
_LIMIT_M = 0.01

# Videos do not state their focal length, and padding or cropping changes any guess from the picture's
# size. So the distance is assumed. Angles depend on it only weakly.
CAMERA_DISTANCE_M = 2.8
_WIDEST = 50.0  # a ray's tangent, at 89°. No lens sees further round, and beyond it the equations turn singular
_MOST_FLEXION_DEG = 155.0  # the normal limit is 150° at the elbow, and a little less at the knee
_STILL_M_S = 0.12
_STEPS = 6
_DAMPING = 1 / 0.1**2  # keeps a step to about 10 cm
_FRAMES_FOR_LENGTHS = 240
_WINDOW, _OVERLAP = 250, 40  # frames solved at once, which bounds the memory
_JOINTS = len(LIMBS)
_DIFFERENCES = np.eye(_JOINTS)[ENDS] - np.eye(_JOINTS)[STARTS]
_SMOOTHED = _DIFFERENCES.T @ _DIFFERENCES + np.full((_JOINTS, _JOINTS), 1 / _JOINTS)  # each bone, and the whole body


@dataclass(frozen=True, eq=False)
class Fit:
    positions: Floats  # (frames, 12, 3) metres
    depth_spread: Floats  # (frames, 12, 12): columns are independent errors in depth, each one standard deviation
    point_spread: Floats  # (frames, 12) metres across the line of sight
    lengths: Floats  # metres, for each of SPANS


@dataclass(frozen=True, eq=False)
class _Evidence:
    rays: Floats  # (frames, 12, 3), with z = 1
    sight: Floats  # (frames, 3): the direction of the person from the camera
    slopes: Floats  # (frames, SLOPES)
    slope_spread: Floats
    point_m: Floats  # (frames, 12)
    distance: Floats  # (frames,)
    planted: Floats  # (frames, 12), from 0 to 1

    def at(self, frames: slice | np.ndarray) -> _Evidence:
        return replace(self, **{name: values[frames] for name, values in vars(self).items()})


def fit_body(pixels: Floats, slopes: Slopes, seen: Floats, rate_hz: float, known: Sequence[float] = ()) -> Fit:
    """Fit one scene. `seen` says from 0 to 1 how plainly each joint shows. `known` lengths give the proportions."""
    present = np.isfinite(pixels[..., 0])
    evidence, depths = _gather(bridged(pixels), slopes, np.where(present, seen, 0), rate_hz)
    usable = np.flatnonzero(present.any(axis=1))
    sample = usable[np.linspace(0, len(usable) - 1, min(len(usable), _FRAMES_FOR_LENGTHS)).astype(int)]
    lengths = _fit_lengths(evidence.at(sample), depths[sample])
    if known:  # the scale is this scene's own, since the distance is only assumed
        lengths = np.array(known) * np.median(lengths / known)
    spread = np.empty((len(depths), _JOINTS, _JOINTS), np.float16)
    for start in range(0, len(depths), _WINDOW):
        window = slice(max(start - _OVERLAP, 0), start + _WINDOW + _OVERLAP)
        solved, information = _fit_depths(evidence.at(window), depths[window], lengths, rate_hz)
        depths[start : window.stop] = solved[start - window.start :]
        spread[window] = np.linalg.cholesky(np.linalg.inv(information))
    positions = evidence.rays  # scaled in place, since a long recording's arrays add up
    positions *= np.where(present, depths, np.nan)[..., None]
    return Fit(positions, spread, evidence.point_m, lengths)


def _gather(pixels: Floats, slopes: Slopes, seen: Floats, rate_hz: float) -> tuple[_Evidence, Floats]:
    """The evidence, and the depths to start from."""
    deep = slopes.likely[:, : len(KINDS)].clip(-1, 1) * TYPICAL_M[KINDS]
    px_per_m = _scale(pixels, deep, seen)
    usual = median(px_per_m)
    distance = CAMERA_DISTANCE_M * lowpass(usual / px_per_m, rate_hz, 0.5).clip(0.3, 3)
    trunk = pixels[:, columns("shoulder", "hip")].mean(axis=1)
    rays = np.ones((*seen.shape, 3), np.float32)
    rays[..., :2] = ((pixels - np.median(trunk, axis=0)) / (usual * CAMERA_DISTANCE_M)).clip(-_WIDEST, _WIDEST)

    feet = columns("ankle")
    speed = length(np.gradient(lowpass(pixels[:, feet], rate_hz, 1.5), axis=0)) * rate_hz / usual
    planted = np.zeros_like(seen)
    planted[:, feet] = seen[:, feet] * np.exp(-((speed / _STILL_M_S) ** 2))
    evidence = _Evidence(
        rays=rays,
        sight=unit(rays[:, columns("shoulder", "hip")].mean(axis=1)),
        slopes=slopes.likely,
        slope_spread=slopes.spread,
        point_m=_UNSEEN_POINT_M + (_POINT_M - _UNSEEN_POINT_M) * seen,
        distance=distance,
        planted=planted,
    )
    depths = deep @ np.linalg.pinv(_DIFFERENCES).T
    return evidence, distance[:, None] + depths - depths[:, columns("hip")].mean(axis=1, keepdims=True)


def _scale(pixels: Floats, deep: Floats, seen: Floats) -> Floats:
    """Pixels for each metre in each frame, were the bones of typical length and this deep."""
    trust = seen[:, ENDS] * seen[:, STARTS] + 1e-3
    drawn, across = length(pixels[:, ENDS] - pixels[:, STARTS]), np.sqrt(TYPICAL_M[KINDS] ** 2 - deep**2)
    return np.asarray(np.maximum(dot(trust, drawn) / np.maximum(dot(trust, across), 1e-9), 1e-3))


def _residuals(evidence: _Evidence, depths: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    """Each frame's errors in standard deviations, and their derivatives by the 12 depths and the lengths."""
    rays, points = evidence.rays, depths[..., None] * evidence.rays
    bone, sizes = points[:, ENDS] - points[:, STARTS], lengths[KINDS]
    blur = np.hypot(evidence.point_m[:, ENDS], evidence.point_m[:, STARTS])

    def by_depths(along: Floats, starts: np.ndarray = STARTS, ends: np.ndarray = ENDS) -> Floats:
        """How the part of each span that lies `along` a direction grows with the depths of its ends."""
        each, result = np.arange(len(ends)), np.zeros((len(depths), len(ends), _JOINTS + len(SPANS)))
        result[:, each, starts], result[:, each, ends] = -dot(along, rays[:, starts]), dot(along, rays[:, ends])
        return result

    stretch = by_depths(unit(bone))
    stretch[:, np.arange(len(KINDS)), _JOINTS + KINDS] = -1

    sight = np.broadcast_to(evidence.sight[:, None], bone.shape)
    slopes = (dot(bone, sight) / sizes) @ SLOPES.T
    slope_spread = np.sqrt(evidence.slope_spread**2 + (blur / sizes) ** 2 @ SLOPES.T**2)

    upper, lower = sizes[HINGES]
    nearest = np.sqrt(upper**2 + lower**2 + 2 * upper * lower * np.cos(np.radians(_MOST_FLEXION_DEG)))
    ends = STARTS[HINGES[0]], ENDS[HINGES[1]]
    reach = points[:, ends[1]] - points[:, ends[0]]
    shortfall = length(reach) - nearest

    hips = np.isin(range(stretch.shape[2]), columns("hip")) / 2
    away = (depths @ hips[:_JOINTS] - evidence.distance)[:, None]

    terms = (  # the error, its derivatives, and its standard deviation
        (length(bone) - sizes, stretch, np.hypot(blur, GIVE_M[KINDS])),
        (slopes - evidence.slopes, (SLOPES / sizes) @ by_depths(sight), slope_spread),
        (shortfall, by_depths(unit(reach), *ends), np.where(shortfall < 0, _LIMIT_M, np.inf)),
        (away, np.broadcast_to(hips, (*away.shape, len(hips))), np.full(away.shape, _DISTANCE_M)),
    )
    errors, derivatives, spread = (np.concatenate(parts, axis=1) for parts in zip(*terms, strict=True))
    weight = 1 / spread / (1 + (errors / spread / 2) ** 2) ** 0.25  # beyond two deviations the pull stops growing
    return errors * weight, derivatives * weight[..., None]


def _normal_equations(evidence: _Evidence, depths: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    errors, derivatives = _residuals(evidence, depths, lengths)
    transposed = derivatives.transpose(0, 2, 1)
    return transposed @ derivatives, (transposed @ errors[..., None])[..., 0]


def _fit_lengths(evidence: _Evidence, depths: Floats) -> Floats:
    """Gauss-Newton on frames from all over the clip, with each frame's depths eliminated (a Schur complement)."""
    points = depths[..., None] * evidence.rays
    measured = np.median(length(points[:, ENDS] - points[:, STARTS]), axis=0)
    typical = TYPICAL_M * np.median(measured / TYPICAL_M[KINDS])
    lengths, stiffness = typical, 1 / (_PROPORTION * typical) ** 2
    for _ in range(_STEPS):
        matrix, gradient = _normal_equations(evidence, depths, lengths)
        coupling = matrix[:, _JOINTS:, :_JOINTS]
        sides = np.concatenate([coupling.transpose(0, 2, 1), gradient[:, :_JOINTS, None]], axis=2)
        solved = np.linalg.solve(matrix[:, :_JOINTS, :_JOINTS] + _DAMPING * np.eye(_JOINTS), sides)
        # The mean, not the sum: a network repeats its errors, so more frames are not more evidence.
        reduced = np.concatenate([matrix[:, _JOINTS:, _JOINTS:], gradient[:, _JOINTS:, None]], 2) - coupling @ solved
        reduced = reduced.mean(axis=0)
        step = np.linalg.solve(reduced[:, :-1] + np.diag(stiffness), reduced[:, -1] + stiffness * (lengths - typical))
        lengths = (lengths - step).clip(typical / 2, typical * 2)
        depths = depths - solved[..., -1] + solved[..., :-1] @ step
    return np.asarray(lengths)


def _fit_depths(evidence: _Evidence, depths: Floats, lengths: Floats, rate_hz: float) -> tuple[Floats, Floats]:
    """Gauss-Newton on consecutive frames. Also returns what each frame alone knows of its depths."""
    frames = len(depths)
    # Derivatives are by the second, not by the frame, so that the sampling rate does not matter.
    bending = difference_penalty(frames, np.array([1.0, -2, 1])) * rate_hz**4 / _ACCELERATION_M_S2**2
    holding = np.minimum(evidence.planted[1:], evidence.planted[:-1]) * (rate_hz / _PLANTED_M_S) ** 2
    over_time = np.zeros((3 * _JOINTS, frames, _JOINTS))  # the lower bands of the whole system
    rows, columns_ = np.indices((_JOINTS, _JOINTS)).reshape(2, -1)
    for lag in range(3):
        below = lag * _JOINTS + rows - columns_ >= 0
        row, column = rows[below], columns_[below]
        over_time[lag * _JOINTS + row - column, :, column] = _SMOOTHED[row, column, None] * bending[lag]
    over_time[0, 1:] += holding
    over_time[0, :-1] += holding
    over_time[_JOINTS, :-1] -= holding
    over_time[0] += _DAMPING
    row, column = np.tril_indices(_JOINTS)
    for _ in range(_STEPS):
        matrix, gradient = _normal_equations(evidence, depths, lengths)
        information = matrix[:, :_JOINTS, :_JOINTS]
        system = over_time.copy()
        system[row - column, :, column] += information[:, row, column].T
        target = (information @ depths[..., None])[..., 0] + _DAMPING * depths - gradient[:, :_JOINTS]
        depths = solveh_banded(system.reshape(len(system), -1), target.ravel(), lower=True).reshape(frames, _JOINTS)
    return depths, information
