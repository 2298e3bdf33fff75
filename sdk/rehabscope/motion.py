"""Movement as arrays: a person as observed, and the patient as measured.

Missing values are NaN. Axes are the camera's: x to the right of the picture, y down, z away from
the camera. A sensor without a picture is turned so that y is down.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rehabscope.joints import opposite
from rehabscope.v1 import Assessment, Capture, Still

type Floats = NDArray[np.floating[Any]]
type Mask = NDArray[np.bool_]

SIMULATED_TAG = "Simulated by rehabscope"
"""The comment that the simulator leaves in its videos, so that no report can pass one off as a patient."""


@dataclass(frozen=True, eq=False)
class Track:
    """One person. Values are held in single precision, as on the wire, so that results do not depend on the route."""

    capture: Capture
    joints: tuple[str, ...]
    times: Floats  # (frames,) seconds from the start of the recording
    confidence: Floats  # (frames, joints), from 0 to 1
    pixels: Floats | None = None  # (frames, joints, 2)
    positions: Floats | None = None  # (frames, joints, 3) metres
    stills: tuple[Still, ...] = ()

    def __post_init__(self) -> None:
        if self.pixels is None and self.positions is None:
            raise ValueError("a track needs pixels or positions, and got neither")
        if not (np.isfinite(self.times).all() and (np.diff(self.times) > 0).all()):
            raise ValueError("a track's times must rise strictly")
        for name, axes in (("confidence", ()), ("pixels", (2,)), ("positions", (3,))):
            if (values := getattr(self, name)) is not None:
                expected = (len(self.times), len(self.joints), *axes)
                if values.shape != expected:
                    raise ValueError(f"expected {name} of shape {expected}, got {values.shape}")
                object.__setattr__(self, name, values.astype(np.float32, copy=False))

    def select(self, joints: Sequence[str]) -> Self:
        """The track with exactly these joints, in this order. One that it lacks is NaN throughout."""
        columns = [self.joints.index(joint) if joint in self.joints else -1 for joint in joints]
        absent = np.array(columns) < 0

        def take(values: Floats, blank: float) -> Floats:
            taken = values[:, columns]
            taken[:, absent] = blank
            return taken

        return replace(
            self,
            joints=tuple(joints),
            confidence=take(self.confidence, 0),
            pixels=None if self.pixels is None else take(self.pixels, np.nan),
            positions=None if self.positions is None else take(self.positions, np.nan),
        )

    def position(self, joint: str) -> Floats:
        """One joint's path, (frames, 3)."""
        if self.positions is None or joint not in self.joints:
            return np.full((len(self.times), 3), np.nan)
        return self.positions[:, self.joints.index(joint)].astype(float)

    def paths(self, joints: Sequence[str]) -> Floats:
        """Several joints' paths, (frames, joints, 3)."""
        return np.stack([self.position(joint) for joint in joints], axis=1)

    def during(self, frames: slice) -> Self:
        arrays = {name: getattr(self, name) for name in ("times", "confidence", "pixels", "positions")}
        return replace(self, **{name: values[frames] for name, values in arrays.items() if values is not None})

    @property
    def points(self) -> Floats:
        """What the source saw at first hand: pixels for a camera, and positions for a sensor or without a picture."""
        points = self.positions if self.capture.depth_measured or self.pixels is None else self.pixels
        assert points is not None
        return points

    def mirrored(self) -> Self:
        """The track as a mirror would show it. The stills stay as they were filmed."""
        return replace(
            self,
            joints=tuple(map(opposite, self.joints)),
            pixels=None if self.pixels is None else self.pixels * [-1, 1] + [self.capture.width_px, 0],
            positions=None if self.positions is None else self.positions * [-1, 1, 1],
        )


@dataclass(frozen=True, eq=False)
class Kinematics:
    """The patient's movement at evenly spaced times. docs/angles.md defines the angles."""

    body: Track
    angles: Mapping[str, Floats]  # degrees, by names such as "left_elbow_flexion"
    uncertainty: Mapping[str, Floats]  # one standard deviation of each angle's error
    camera_bearing: Floats  # degrees: 0 in front of the patient, 90 at their left, -90 at their right
    person: int = 1
    people: int = 1
    mirrored: bool = False
    version: int = 0
    bone_lengths_m: tuple[float, ...] = ()  # from a camera: see Kinematics in motion.proto

    @property
    def times(self) -> Floats:
        return self.body.times

    @property
    def rate_hz(self) -> float:
        return float((len(self.times) - 1) / (self.times[-1] - self.times[0]))

    def angle(self, name: str) -> Floats:
        """NaN throughout for one that was not measured."""
        return self.angles[name] if name in self.angles else np.full(len(self.times), np.nan)

    def frames(self, start_s: float, end_s: float) -> slice:
        """The frames from one time to another, both included."""
        slack = 0.01 / self.rate_hz
        first, last = np.searchsorted(self.times, [start_s - slack, end_s + slack])
        return slice(int(first), int(last))

    def near_side(self, frames: slice = slice(None)) -> str:
        """The side that is mostly towards the camera."""
        return "left" if np.nansum(np.sign(self.camera_bearing[frames])) > 0 else "right"


@dataclass(frozen=True, eq=False)
class Visit:
    """An assessment with the movement that it rests on."""

    assessment: Assessment
    kinematics: tuple[Kinematics, ...]  # one for each recording
