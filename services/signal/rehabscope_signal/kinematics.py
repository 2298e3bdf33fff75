"""From the patient's track to their angles."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rehabscope.angles import ANGLES
from rehabscope.errors import NothingToMeasure, UnreadableInput
from rehabscope.geometry import length
from rehabscope.joints import LIMBS, SIDES, hand
from rehabscope.motion import Floats, Kinematics, Track
from rehabscope.series import median
from rehabscope_signal.body_angles import body_angles, camera_bearing
from rehabscope_signal.cleaning import cleaned, scenes
from rehabscope_signal.fit import CAMERA_DISTANCE_M, fit_body
from rehabscope_signal.hand_angles import hand_angles
from rehabscope_signal.skeleton import columns
from rehabscope_signal.slopes import bone_slopes
from rehabscope_signal.uncertainty import MOST_DEG, angle_uncertainty
from rehabscope_signal.visibility import SEEN, plainness

VERSION = 1
"""Rises with any change that moves the angles, since a trained model expects those that it was fitted on."""

_SHORTEST_S, _FEWEST_FRAMES = 1.0, 5
_SENSOR_POINT_M = 0.015  # between skin markers' joint centres and a depth camera's
# Assumed, not measured: no motion capture of hands was at hand. Closure is a sum of three angles.
_HAND_UNCERTAINTY_DEG = {"wrist_flexion": 15.0, "forearm_rotation": 15.0, "finger_closure": 20.0}
_PALM_M = 0.09
_FITTED = (*LIMBS, "nose")
_HIPS_SEEN = 0.5  # in fewer frames than this they are left out, so that the trunk's axis does not come and go


def check_long_enough(tracks: Sequence[Track]) -> None:
    """Somebody must be in view for long enough."""
    if any(track.capture.depth_measured and track.positions is None for track in tracks):
        raise UnreadableInput("The keypoints claim a measured depth, and have no 3D positions. Export them again.")
    frames = max(np.isfinite(track.points[..., 0]).any(axis=1).sum() for track in tracks)
    if frames < _FEWEST_FRAMES or frames * median(np.diff(tracks[0].times)) < _SHORTEST_S:
        raise NothingToMeasure(
            f"The recording is too short to measure: the patient is in view for under {_SHORTEST_S:g} s. "
            "Film a few whole repetitions."
        )


def measure(track: Track, known_lengths: Sequence[float] = ()) -> Kinematics:
    check_long_enough([track])
    hands = (joint for side in SIDES if hand(side)[0] in track.joints for joint in hand(side))  # whole or not at all
    track = _before_the_camera(cleaned(track.select(list(dict.fromkeys((*_FITTED, *track.joints, *hands))))))
    rate_hz = 1 / float(track.times[1] - track.times[0])
    plain = plainness(track, rate_hz)
    seen = plain >= SEEN
    hips = columns("hip")
    if seen[:, hips].any(axis=1).sum() < _HIPS_SEEN * seen.any(axis=1).sum():
        seen[:, hips] = False
    if not seen.any():
        raise NothingToMeasure("No joint of the patient is plainly in view. Film again in better light, from nearer.")

    if track.points is track.positions:
        positions, point_m, depth_spread = track.points, np.full(seen.shape, _SENSOR_POINT_M), None
        lengths: tuple[float, ...] = ()
    else:
        positions, point_m, depth_spread, lengths = _from_one_camera(track, plain, rate_hz, known_lengths)
    body = replace(track, confidence=plain, positions=np.where(seen[..., None], positions, np.nan))
    assert body.positions is not None
    limbs = body.positions[:, : len(LIMBS)].astype(float)

    angles = body_angles(limbs)
    uncertainty = angle_uncertainty(limbs, point_m[:, : len(LIMBS)], depth_spread, rate_hz)
    for name, values in hand_angles(body).items():
        if track.positions is not None or name.endswith("finger_closure"):  # a flat hand shows only its closing
            angles[name] = values
            uncertainty[name] = np.full(len(values), _HAND_UNCERTAINTY_DEG[name.partition("_")[2]])
    names = [name for name in ANGLES if name in angles]
    supported = {name: np.isfinite(angles[name]) & (uncertainty[name] <= MOST_DEG) for name in names}
    return Kinematics(
        body=body,
        angles={name: np.where(supported[name], angles[name], np.nan).astype(np.float32) for name in names},
        uncertainty={name: np.where(supported[name], uncertainty[name], np.nan).astype(np.float32) for name in names},
        camera_bearing=camera_bearing(positions[:, : len(LIMBS)]).astype(np.float32),
        version=VERSION,
        bone_lengths_m=lengths,
    )


def _before_the_camera(track: Track) -> Track:
    """A pose network's 3D estimate has its origin in the body. Without a picture, it is put at a usual distance."""
    if track.pixels is not None or track.capture.depth_measured:
        return track
    positions = track.points
    return replace(track, positions=positions + np.array([0, 0, CAMERA_DISTANCE_M - median(positions[..., 2])]))


def _from_one_camera(
    track: Track, plain: Floats, rate_hz: float, known: Sequence[float]
) -> tuple[Floats, Floats, Floats, tuple[float, ...]]:
    """Positions of the limbs and hands, the limbs' errors across the line of sight and along it, and the bones."""
    assert track.pixels is not None
    frames, count = len(track.times), len(LIMBS)
    drawn = np.where(plain[:, : len(_FITTED), None] >= SEEN, track.pixels[:, : len(_FITTED)], np.nan)
    fits = []
    for scene in scenes(track):
        pixels = track.pixels[scene, :count]
        if (np.isfinite(pixels[..., 0]).sum(axis=1) >= 3).sum() >= _FEWEST_FRAMES:
            slopes = bone_slopes(drawn[scene], None if track.positions is None else track.positions[scene, :count])
            fits.append((scene, fit_body(pixels, slopes, plain[scene, :count], rate_hz, known)))

    positions = np.full((frames, len(track.joints), 3), np.nan, np.float32)  # only now, when the fit's arrays are freed
    point_m, depth_spread = np.zeros((frames, count), np.float32), np.zeros((frames, count, count), np.float16)
    for scene, fit in fits:
        positions[scene, :count], point_m[scene] = fit.positions, fit.point_spread
        depth_spread[scene] = fit.depth_spread

    for side in SIDES:  # a hand keeps its own shape, and hangs on the fitted wrist
        if hand(side)[0] in track.joints:
            joints = [track.joints.index(joint) for joint in hand(side)]
            if track.positions is not None:
                shape = track.positions[:, joints]
            else:
                flat = track.pixels[:, joints]
                shape = np.pad(flat * _PALM_M / median(length(flat[:, 9] - flat[:, 0])), [(0, 0), (0, 0), (0, 1)])
            wrist = np.nan_to_num(positions[:, LIMBS.index(f"{side}_wrist")])
            positions[:, joints] = shape - shape[:, :1] + wrist[:, None]
    return positions, point_m, depth_spread, tuple(fits[0][1].lengths.tolist()) if fits else ()
