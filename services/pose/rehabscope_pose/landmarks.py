"""Reads one body or one hand out of a crop."""

from dataclasses import dataclass

import numpy as np

from rehabscope.joints import BLAZEPOSE, both, opposite
from rehabscope.linking import Sighting
from rehabscope.motion import Floats
from rehabscope_pose.detection import body_crop
from rehabscope_pose.networks.runtime import Network
from rehabscope_pose.picture import Crop, Picture, Pixels

BODY_JOINTS = tuple(name for name in BLAZEPOSE if name)
_KEPT = np.array([BLAZEPOSE.index(name) for name in BODY_JOINTS])
_KEPT_MIRRORED = np.array([BLAZEPOSE.index(opposite(name)) for name in BODY_JOINTS])
_HEAD_AND_SHOULDERS = [BODY_JOINTS.index(name) for name in ("nose", *both("shoulder"))]
_BODY_PX, _HEAT_PX, _HAND_PX = 256, 64, 224
_PRESENT = 0.5  # MediaPipe's threshold, for the presence flags and for a heat map's peak
# Visibility stays near 1 for a joint that is put in the wrong place, but the heat map's peak falls.
_PEAK_CONFIDENCE = (0.0, 0.4, 1.0), (0.0, 0.5, 1.0)
_WINDOW = np.arange(-3, 4)  # MediaPipe's 7×7
# Where clothes are sampled: a grid over the trunk, as weights of the two shoulders and the two hips.
_ACROSS, _DOWN = (grid.ravel() for grid in np.meshgrid(np.linspace(0.2, 0.8, 5), np.linspace(0.05, 1.15, 10)))
_CLOTHES = np.c_[_ACROSS * (1 - _DOWN), (1 - _ACROSS) * (1 - _DOWN), _ACROSS * _DOWN, (1 - _ACROSS) * _DOWN]
_LEVELS = 4  # of each channel in the histogram of clothes
_TRUNK = [BLAZEPOSE.index(name) for name in both("shoulder", "hip")]


@dataclass(frozen=True, eq=False, slots=True)
class Reading:
    sighting: Sighting
    wanted: Crop  # the crop that would frame it best
    realness: float  # from 0 to 1
    left: float = 0.5  # for a hand, the probability that it is a left one


def read_body(network: Network, picture: Picture, crop: Crop, mirrored: bool) -> Reading | None:
    view = picture.cut(crop, _BODY_PX, mirrored)
    raw, presence, heat, world = network(view)
    if presence.item() < _PRESENT:
        return None
    raw = raw.reshape(-1, 5)
    points, peaks = _refine(raw[:, :2] / _BODY_PX, heat)
    pixels = crop.locate(points, mirrored)
    kept = _KEPT_MIRRORED if mirrored else _KEPT
    sighting = Sighting(
        pixels[kept].astype(np.float32),
        np.minimum(_sigmoid(raw[kept, 3]), np.interp(peaks[kept], *_PEAK_CONFIDENCE)).astype(np.float32),
        _upright(world.reshape(-1, 3)[kept], crop, mirrored),
        _colours(view, points[_TRUNK]),
    )
    return Reading(sighting, body_crop(pixels[33], pixels[34]), float(peaks[kept][_HEAD_AND_SHOULDERS].mean()))


def read_hand(network: Network, picture: Picture, crop: Crop, mirrored: bool) -> Reading | None:
    raw, presence, handedness, world = network(picture.cut(crop, _HAND_PX, mirrored))
    if (present := presence.item()) < _PRESENT:
        return None
    points = raw.reshape(-1, 3)
    pixels = crop.locate(points[:, :2] / _HAND_PX, mirrored)
    # The network's metric points lose the hand's turn when the fingers face the camera. They give only the scale.
    shape = points * world.reshape(-1, 3).std(axis=0).sum() / points.std(axis=0).sum()
    sighting = Sighting(
        pixels.astype(np.float32),
        np.full(len(pixels), present, np.float32),
        _upright(shape, crop, mirrored),
    )
    right = handedness.item()
    return Reading(sighting, _hand_crop(pixels), present, right if mirrored else 1 - right)


def _hand_crop(pixels: Floats) -> Crop:
    """MediaPipe's: twice the box round the palm and first finger bones, which hardly changes as a fist closes."""
    up = pixels[[5, 9, 9, 13]].mean(axis=0) - pixels[0]
    axes = Crop.along(pixels[0], up, 1).axes()
    steady = pixels[[0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]] @ axes.T
    low, high = steady.min(axis=0), steady.max(axis=0)
    centre = (low + high) / 2 - (0, 0.1 * (high - low)[1])
    return Crop.along(centre @ axes, up, 2 * (high - low).max())


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _refine(points: Floats, heat: Floats) -> tuple[Floats, Floats]:
    """Move each point to the centre of its heat map's nearby mass, where that has a clear peak."""
    cells = np.floor(points * _HEAT_PX).astype(int)[:, :, None] + _WINDOW
    inside, held = (cells >= 0) & (cells < _HEAT_PX), cells.clip(0, _HEAT_PX - 1)
    mass = _sigmoid(heat[np.arange(len(points))[:, None, None], held[:, 1, :, None], held[:, 0, None, :]])
    mass *= inside[:, 1, :, None] & inside[:, 0, None, :]
    peaks, total = mass.max(axis=(1, 2)), np.maximum(mass.sum(axis=(1, 2)), 1e-9)
    centres = np.stack([(mass.sum(1) * cells[:, 0]).sum(1), (mass.sum(2) * cells[:, 1]).sum(1)], 1) / total[:, None]
    return np.where(peaks[:, None] >= _PRESENT, centres / _HEAT_PX, points), peaks


def _upright(world: Floats, crop: Crop, mirrored: bool) -> Floats:
    """The network's 3D points are in the crop's own rotation."""
    return np.column_stack([world[:, :2] @ crop.axes(mirrored), world[:, 2]]).astype(np.float32)


def _colours(view: Pixels, trunk: Floats) -> Floats:
    """A histogram of the trunk's colours. Each sample is shared between levels, so that shade moves it little."""
    x, y = (_CLOTHES @ trunk * _BODY_PX).astype(int).clip(0, _BODY_PX - 1).T
    samples = view[y, x]
    samples = samples[samples.any(axis=1)]  # pure black lies beyond the frame
    shares = (1 - np.abs(samples.T[:, :, None] / 255 * (_LEVELS - 1) - np.arange(_LEVELS))).clip(0)
    red, green, blue = shares
    histogram = red.T @ (green[:, :, None] * blue[:, None]).reshape(len(samples), _LEVELS**2)
    return np.asarray(histogram.ravel() / max(len(samples), 1), np.float32)
