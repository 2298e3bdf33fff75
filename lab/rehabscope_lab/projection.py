"""What one camera would have seen of a person whom a depth sensor recorded."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from rehabscope.joints import LIMBS, both
from rehabscope.motion import Floats, Track
from rehabscope.series import median
from rehabscope.testkit.camera import Camera
from rehabscope.v1 import Capture

RATE_HZ = 15.0
_JOINTS = (*LIMBS, "nose", *both("toe"))
_PORTRAIT = Camera(width_px=720, height_px=1280)
_HEAD_TO_NOSE_M = np.array([0, 0, -0.09])
_PELVIS_HEIGHT_M = 0.95

# Where somebody who was told to film from the front puts a phone.
_BEARING_DEG, _DISTANCE_M, _HEIGHT_M = (-8.0, 8.0), (2.5, 4.0), (0.8, 1.5)
_AROUND_DEG = (-90.0, 90.0)
# Standard deviations of a pose network's error at one joint: a bias for the whole clip, a slow drift, and jitter.
# They are assumed, to give angle errors of the size that BlazePose shows against motion capture.
_ACROSS_M = (0.012, 0.010, 0.004)
_DEPTH_M = (0.04, 0.04, 0.015)
_DRIFT_S = 0.5
_DEPTH_GAIN = (0.5, 0.9)  # the network's bodies are flatter than real ones


def frontal_projection(track: Track) -> Track:
    """Image points alone, from straight ahead and without noise."""
    body = _staged(track)
    assert body.positions is not None
    return replace(
        body, capture=_capture(track, "array", _PORTRAIT), pixels=_PORTRAIT.project(body.positions), positions=None
    )


def through_camera(track: Track, random: np.random.Generator, around: bool = False) -> Track:
    """Image points and a depth hint, as BlazePose gives them from a camera in front, or anywhere round to the side."""
    body = _staged(track)
    assert body.positions is not None
    camera = replace(
        _PORTRAIT,
        bearing_deg=random.uniform(*(_AROUND_DEG if around else _BEARING_DEG)),
        distance_m=random.uniform(*_DISTANCE_M),
        height_m=random.uniform(*_HEIGHT_M),
    )
    frames, joints = body.confidence.shape
    seen = camera.view(body.positions)
    across = _error(random, (frames, joints, 2), _ACROSS_M)
    pixels = camera.project(body.positions) + camera.focal_px * across / seen[..., 2:]
    hips = np.nan_to_num(seen[:, [_JOINTS.index(hip) for hip in both("hip")]].mean(axis=1), nan=0)
    hints = np.where(hips[:, None, 2:] > 0, seen - hips[:, None], np.nan)
    hints[..., :2] += across
    hints[..., 2] = random.uniform(*_DEPTH_GAIN) * hints[..., 2] + _error(random, (frames, joints), _DEPTH_M)
    return replace(body, capture=_capture(track, "blazepose", camera), pixels=pixels, positions=hints)


def _staged(track: Track) -> Track:
    """The joints that a camera finds, at its rate, with the person on the spot that it aims at and facing it.

    Confidence stays the sensor's: the camera cannot be shown what the sensor only guessed.
    """
    if "nose" not in track.joints:
        track = replace(track, joints=tuple("nose" if joint == "head" else joint for joint in track.joints))
        to_nose = _HEAD_TO_NOSE_M
    else:
        to_nose = np.zeros(3)
    track = track.select(_JOINTS)
    assert track.positions is not None
    ticks = np.arange(track.times[0], track.times[-1] + 1e-6, 1 / RATE_HZ)
    frames = np.unique(np.interp(ticks, track.times, np.arange(len(track.times))).round().astype(int))

    def usual(path: Floats) -> Floats:
        return np.nan_to_num([median(axis) for axis in path.T])

    leftwards = sum(usual(track.position(f"left_{p}") - track.position(f"right_{p}")) for p in ("shoulder", "hip"))
    x, _, z = np.asarray(leftwards)
    centre = usual((track.position("left_hip") + track.position("right_hip")) / 2)
    turn = Rotation.from_euler("y", np.arctan2(z, x)).as_matrix()
    positions = (track.positions[frames] - centre) @ turn.T - [0, _PELVIS_HEIGHT_M, 0]
    positions[:, _JOINTS.index("nose")] += to_nose
    return Track(track.capture, _JOINTS, track.times[frames], track.confidence[frames], positions=positions)


def _error(random: np.random.Generator, shape: tuple[int, ...], sizes: tuple[float, float, float]) -> Floats:
    bias, drift, jitter = sizes
    width = _DRIFT_S * RATE_HZ
    slow = gaussian_filter1d(random.normal(size=shape), width, axis=0, mode="wrap") * np.sqrt(2 * width * np.pi**0.5)
    return np.asarray(bias * random.normal(size=shape[1:]) + drift * slow + jitter * random.normal(size=shape))


def _capture(track: Track, source: str, camera: Camera) -> Capture:
    return Capture(
        source=source,
        width_px=camera.width_px,
        height_px=camera.height_px,
        simulated=track.capture.simulated,
        mirror_flag=track.capture.mirror_flag,
        cuts_s=track.capture.cuts_s,
    )
