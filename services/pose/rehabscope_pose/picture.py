"""Upright views of a decoded frame, and the turned squares that the networks look at."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from rehabscope.motion import Floats

type Pixels = NDArray[np.uint8]

_PLANAR = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (420, 422, 444)}
_PLANAR_10_BIT = {f"yuv{chroma}p10le" for chroma in (420, 422, 444)}  # what phones film in HDR
# The shares of red and blue in luma, by the H.273 code of the matrix: BT.709 and BT.2020. FFmpeg's default is BT.601.
_LUMA, _LUMA_601 = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}, (0.299, 0.114)
_HALF = np.array([0, 0, 0.5])  # OpenCV counts from the first pixel's middle


@dataclass(frozen=True)
class Crop:
    """A square in the upright picture, turned clockwise by `angle` radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def along(cls, centre: Floats, up: Floats, side: float) -> Crop:
        """The square whose top lies in the direction `up`."""
        return cls(float(centre[0]), float(centre[1]), max(float(side), 1.0), math.atan2(up[0], -up[1]))

    def axes(self, mirrored: bool = False) -> Floats:
        """Rows: the crop's rightward and downward directions in the picture."""
        cos, sin, sign = math.cos(self.angle), math.sin(self.angle), -1 if mirrored else 1
        return np.array([[sign * cos, sign * sin], [-sin, cos]])

    def locate(self, points: Floats, mirrored: bool = False) -> Floats:
        """From fractions of the crop to pixels of the picture."""
        return np.asarray((points - 0.5) @ self.axes(mirrored) * self.side + (self.x, self.y))

    def drift(self, other: Crop) -> float:
        """How far apart two crops are: the largest of shift, growth and turn, each as a share of the side."""
        turn = abs(math.remainder(self.angle - other.angle, math.tau))
        shift = math.hypot(self.x - other.x, self.y - other.y) / self.side
        return max(shift, abs(math.log(other.side / self.side)) / 1.5, turn / 3)


class Picture:
    """One frame. Rotation and pixel shape are folded into each view of it, so the frame is never copied for them."""

    def __init__(self, time: float, frame: av.VideoFrame, size: tuple[int, int], turn: Floats) -> None:
        """`turn` maps upright offsets from the centre to stored ones, both as fractions of the picture."""
        self.time = time
        self.width, self.height = size
        self._frame = frame
        stored = np.array([frame.width, frame.height])
        self._to_stored = turn * stored / np.array(size)[:, None]
        self._centres = np.array(size) / 2, stored / 2

    @cached_property
    def _planes(self) -> tuple[list[tuple[NDArray[Any], Floats, int]], Floats]:
        """Y, U and V, each with its size as a share of the frame's and its value for black; and the map to RGB."""
        frame = self._frame
        if not (deep := frame.format.name in _PLANAR_10_BIT) and frame.format.name not in _PLANAR:
            frame = frame.reformat(format="yuv420p", threads=1)
        full_range, (kind, levels) = frame.color_range == ColorRange.JPEG, ("<u2", 4) if deep else ("u1", 1)
        planes: list[tuple[NDArray[Any], Floats, int]] = [
            (
                np.frombuffer(cast(bytes, plane), kind).reshape(plane.height, -1)[:, : plane.width],
                np.array([[plane.width / frame.width], [plane.height / frame.height]]),
                black * levels,
            )
            for plane, black in zip(frame.planes, (0 if full_range else 16, 128, 128), strict=True)
        ]
        return planes, _to_rgb(frame.colorspace, full_range, levels)

    def cut(self, crop: Crop, side_px: int, mirrored: bool = False) -> Pixels:
        """The crop as a square RGB picture, black beyond the frame."""
        steps = crop.axes(mirrored) * crop.side / side_px
        return self._resample(np.array([crop.x, crop.y]), steps, (side_px, side_px), cv2.BORDER_CONSTANT)

    def upright(self, longest_px: int | None = None) -> Pixels:
        """The whole frame in RGB, scaled down to fit. Both sides are even, as video encoders need."""
        scale = min((longest_px or math.inf) / max(self.width, self.height), 1)
        size = (max(round(self.width * scale / 2), 1) * 2, max(round(self.height * scale / 2), 1) * 2)
        steps = np.diag([self.width / size[0], self.height / size[1]])
        return self._resample(self._centres[0], steps, size, cv2.BORDER_REPLICATE)

    def _resample(self, centre: Floats, steps: Floats, size: tuple[int, int], border: int) -> Pixels:
        steps = steps @ self._to_stored
        centre = (centre - self._centres[0]) @ self._to_stored + self._centres[1]
        to_stored = np.column_stack([steps.T, centre - (np.array(size) - 1) / 2 @ steps])
        (planes, to_rgb), flags = self._planes, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        channels = [  # only the view is converted to RGB, so a large frame costs little more than a small one
            cv2.warpAffine(values, to_stored * share - _HALF, size, flags=flags, borderMode=border, borderValue=black)
            for values, share, black in planes
        ]
        rgb = cv2.transform(cv2.merge(channels), to_rgb)
        return cast(Pixels, rgb if rgb.dtype == np.uint8 else cv2.convertScaleAbs(rgb))


@cache
def _to_rgb(colour_space: int, full_range: bool, levels: int) -> Floats:
    """The affine map from YUV that has this many levels for each of RGB's."""
    red, blue = _LUMA.get(colour_space, _LUMA_601)
    green = 1 - red - blue
    u, v = 2 * (1 - blue), 2 * (1 - red)
    matrix = np.array([[1, 0, v], [1, -u * blue / green, -v * red / green], [1, u, 0]])
    matrix *= 1 if full_range else 255 / np.array([219, 224, 224])
    return np.column_stack([matrix / levels, -matrix @ [0 if full_range else 16, 128, 128]])
