"""Reads and writes C3D, the binary format of motion capture."""

import warnings
from itertools import islice
from pathlib import Path

import c3d  # type: ignore[import-untyped, unused-ignore]
import numpy as np

from rehabscope import limits
from rehabscope.errors import NothingToMeasure, UnreadableInput
from rehabscope.formats import markers
from rehabscope.formats.hints import frame_times
from rehabscope.motion import Kinematics, Track
from rehabscope.v1 import KeypointHints

_RESIDUAL = 3  # the column after x, y and z; negative for a point that was not seen


def read(path: Path, hints: KeypointHints) -> list[Track]:
    # The library warns of harmless things, such as a file without force plates.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            reader = c3d.Reader(file)
            if not reader.point_used:
                labels, frames = [], []
            else:
                labels = [str(label).strip() for label in reader.point_labels][: reader.point_used]
                frames = [points for _, points, _ in islice(reader.read_frames(), limits.FRAMES + 1)]
            stated, rate_hz, units = reader.frame_count, float(reader.point_rate), reader.get("POINT:UNITS")
            unit = units.string_value.strip(" \0").lower() if units and units.bytes else ""
        except Exception:  # the library lets through whatever unpacking the bytes raises
            raise UnreadableInput("The file is not C3D, or is damaged. Export it again.") from None
    limits.check_length(0, len(frames))
    if not labels:
        raise NothingToMeasure("The C3D file holds no labelled markers. Export it with the markers' paths.")
    if not frames or len(frames) < stated:
        raise UnreadableInput("The C3D file is cut short. Copy or export it again.")
    if (unit := unit or "mm") not in markers.METRES:  # millimetres are the format's default
        raise UnreadableInput("The C3D file gives no known unit of length. Export it in m, cm or mm.")
    values = np.array(frames)[:, : len(labels)]
    points = np.where(values[..., _RESIDUAL, None] < 0, np.nan, values[..., :3]) * markers.METRES[unit]
    times = frame_times(np.arange(len(frames)), rate_hz if rate_hz > 0 else hints.frame_rate_hz)
    return markers.to_tracks("c3d", labels, points, times)


def write(path: Path, kinematics: Kinematics) -> None:
    """In millimetres, with x forward, y to the left and z up for a person who faces the camera."""
    points = markers.from_kinematics(kinematics)[..., [0, 2, 1]] * [1, -1, 1] / markers.METRES["mm"]
    seen = np.isfinite(points).all(-1)
    values = np.zeros((*seen.shape, 5), np.float32)
    values[seen, :3], values[~seen, _RESIDUAL:] = points[seen], -1
    writer = c3d.Writer(point_rate=kinematics.rate_hz, point_units="mm")
    writer.set_point_labels(kinematics.body.joints)
    writer.set_screen_axis("+X", "+Z")
    writer.set_start_frame(1 + max(round(kinematics.times[0] * kinematics.rate_hz), 0))
    writer.add_frames([(frame, np.zeros((0, 0))) for frame in values])
    with path.open("wb") as file, warnings.catch_warnings(action="ignore"):
        writer.write(file)
