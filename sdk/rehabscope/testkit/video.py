"""Filming simulated people in a plain room."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import cycle
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from rehabscope.motion import SIMULATED_TAG, Floats, Mask
from rehabscope.testkit.body import Motion
from rehabscope.testkit.camera import Camera
from rehabscope.testkit.figure import OUTFITS, Figure, Outfit, Part

type Picture = NDArray[np.uint8]

WALL, SKIRTING, FLOOR = (222, 229, 232), (246, 246, 243), (168, 172, 174)
WALL_BEHIND_M = 2
NEAREST_M = 0.1

# A ball is shaded as nested discs, each smaller, brighter and nearer the light than the last. The light is
# overhead, so that it favours neither side of the body.
RADII = np.array([1, 0.9, 0.76, 0.58, 0.36])
BRIGHTNESS = np.array([0.76, 0.85, 0.93, 0.98, 1.03])
TURN = np.linspace(0, 2 * np.pi, 20, endpoint=False)
DISCS = RADII[:, None, None] * np.c_[np.cos(TURN), np.sin(TURN)] + np.outer(1 - RADII, [0, -0.4])[:, None]
TILT_GAIN = 0.25  # shading by a limb's tilt is a cue to depth
SUBPIXEL_BITS = 4
ENCODING = {"preset": "superfast", "crf": "20"}


def film(path: str | Path, *motions: Motion, camera: Camera | None = None, outfits: Sequence[Outfit] = OUTFITS) -> Path:
    """Writes an H.264 MP4 at the rate and length of the longest motion. The others hold their last pose."""
    camera = camera or Camera()
    if not motions or not outfits:
        raise ValueError("expected at least one motion and one outfit")
    if camera.width_px % 2 or camera.height_px % 2:
        raise ValueError(f"H.264 needs an even width and height, got {camera.width_px}×{camera.height_px}")
    times = max(motions, key=lambda motion: float(motion.times[-1])).times
    rate = Fraction(float(1 / (times[1] - times[0]))).limit_denominator(1001)
    with av.open(str(path), "w", format="mp4") as container:
        container.metadata["comment"] = SIMULATED_TAG
        stream = container.add_stream("libx264", rate, ENCODING, width=camera.width_px, height=camera.height_px)
        for picture in _pictures(times, motions, camera, outfits):
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode())
    return Path(path)


def _pictures(times: Floats, motions: Sequence[Motion], camera: Camera, outfits: Sequence[Outfit]) -> Iterator[Picture]:
    room = _room(camera)
    flats: list[_Flat] = []
    for motion, outfit in zip(motions, cycle(outfits)):
        frames = np.interp(times, motion.times, np.arange(len(motion.times))).round().astype(np.intp)
        figure = Figure(motion, outfit)
        flats += [_Flat(part, figure.size, camera, frames) for part in figure.parts()]
    order = np.argsort([-flat.depth for flat in flats], axis=0, kind="stable").T
    unmoved = np.take_along_axis(np.array([flat.unmoved for flat in flats]).T, order, axis=1)
    unmoved[1:] &= order[1:] == order[:-1]
    backdrop, painted = room.copy(), 0  # the furthest parts stay on it for as long as they keep still
    for frame, (far_to_near, still) in enumerate(zip(order, unmoved.cumprod(axis=1).sum(axis=1), strict=True)):
        if still < painted:
            backdrop, painted = room.copy(), 0
        for index in far_to_near[painted:still]:
            flats[index].paint(backdrop, frame)
        picture, painted = backdrop.copy(), still
        for index in far_to_near[still:]:
            flats[index].paint(picture, frame)
        yield picture


class _Flat:
    """A part as the camera sees it."""

    def __init__(self, part: Part, size: float, camera: Camera, frames: NDArray[np.intp]) -> None:
        balls = [ball for shape in part.shapes for ball in shape]
        centres = np.stack([centre[frames] for centre, _ in balls], axis=1)
        distances = camera.view(centres)[..., 2]
        self.in_front = distances.min(axis=1) > NEAREST_M
        self.centres = camera.project(centres)
        self.radii = camera.focal_px * size * np.array([radius for _, radius in balls]) / distances.clip(NEAREST_M)
        self.depth = camera.view(part.anchor[frames])[:, 2] - size * part.lift_m
        ends = np.cumsum([len(shape) for shape in part.shapes])
        self.shapes = [slice(end - len(shape), end) for end, shape in zip(ends, part.shapes, strict=True)]
        self.shades = np.outer(BRIGHTNESS, part.colour)
        self.light = np.ones(len(frames))
        if part.axis is not None:
            # A limb whose near end is the higher shows its shaded underside.
            axis = camera.view(part.axis[frames]) - camera.view(np.zeros(3))
            self.light -= TILT_GAIN * axis[:, 1] * axis[:, 2] / (axis**2).sum(axis=1)

    @property
    def unmoved(self) -> Mask:
        """The frames in which it looks exactly as in the one before."""
        looks = np.column_stack([self.centres.reshape(len(self.light), -1), self.radii, self.light])
        return np.asarray(np.r_[False, (looks[1:] == looks[:-1]).all(axis=1)])

    def paint(self, picture: Picture, frame: int) -> None:
        if not self.in_front[frame]:
            return
        discs = self.centres[frame, :, None] + self.radii[frame, :, None, None] * DISCS[:, None]
        shades = (self.light[frame] * self.shades).tolist()
        for layer, outlines in enumerate((discs * 2**SUBPIXEL_BITS).astype(np.int32)):
            edge = cv2.LINE_8 if layer else cv2.LINE_AA
            for shape in self.shapes:
                hull = cv2.convexHull(outlines[shape].reshape(-1, 2))
                cv2.fillConvexPoly(picture, hull, shades[layer], edge, SUBPIXEL_BITS)


def _room(camera: Camera) -> Picture:
    """A floor, and a wall that faces the camera whatever its bearing."""
    bearing = np.radians(camera.bearing_deg)
    foot = WALL_BEHIND_M * np.array([-np.sin(bearing), 0, np.cos(bearing)])
    skirting_row, floor_row = camera.project(foot + np.array([[0, -0.1, 0], [0, 0, 0]]))[:, 1]
    rows = np.arange(camera.height_px)[:, None, None]
    colours = np.select([rows < skirting_row, rows < floor_row], [np.array(WALL), np.array(SKIRTING)], np.array(FLOOR))
    return np.repeat(colours, camera.width_px, axis=1).astype(np.uint8)
