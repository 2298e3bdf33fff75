"""A pinhole camera in the simulated room."""

from dataclasses import dataclass

import numpy as np

from rehabscope.motion import Floats

AIM_HEIGHT_M = 1.1
"""Halfway between the floor and an adult's raised fingertips."""


@dataclass(frozen=True)
class Camera:
    """Aimed at the spot where a person stands unless they are moved."""

    bearing_deg: float = 0  # 0 in front of the person, 90 at their left
    distance_m: float = 3  # along the floor
    height_m: float = 1.1
    width_px: int = 1280
    height_px: int = 720
    focal_px: float = 0  # 0 picks the one that fits an adult with raised arms at 3 m

    def __post_init__(self) -> None:
        if not self.focal_px:
            object.__setattr__(self, "focal_px", 1.2 * min(self.width_px, self.height_px))

    def view(self, positions: Floats) -> Floats:
        """Points of the room, (..., 3), in the camera's axes: x right, y down, z away from the lens."""
        sin, cos = np.sin(np.radians(self.bearing_deg)), np.cos(np.radians(self.bearing_deg))
        lens = np.array([self.distance_m * sin, -self.height_m, -self.distance_m * cos])
        away = np.array([0, -AIM_HEIGHT_M, 0]) - lens
        away /= np.linalg.norm(away)
        right = np.array([cos, 0, sin])
        return np.asarray((positions - lens) @ np.stack([right, np.cross(away, right), away], axis=1))

    def project(self, positions: Floats) -> Floats:
        """Points of the room, (..., 3), as pixels, (..., 2). A point behind the lens is NaN."""
        seen = self.view(positions)
        depth = np.where(seen[..., 2:] > 0, seen[..., 2:], np.nan)
        return np.asarray(self.focal_px * seen[..., :2] / depth + [self.width_px / 2, self.height_px / 2])
