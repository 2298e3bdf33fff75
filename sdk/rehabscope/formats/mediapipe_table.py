"""Reads MediaPipe's 33 pose landmarks from a table with a row for each frame.

MediaPipe writes no files, so every script names the columns its own way: lm_11_x, x11, LEFT_SHOULDER.x.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from rehabscope.errors import UnreadableInput
from rehabscope.formats.hints import RATES_HZ, checked_times, frame_times, to_pixels
from rehabscope.formats.numeric import coordinates, read_columns
from rehabscope.formats.tables import Line
from rehabscope.joints import BLAZEPOSE, both
from rehabscope.motion import Floats, Track
from rehabscope.v1 import Capture, KeypointHints

_JOINTS = tuple(joint for joint in BLAZEPOSE if joint)
_HIPS = [_JOINTS.index(joint) for joint in both("hip")]
_FIELDS = {"x": "x", "y": "y", "z": "z", **dict.fromkeys(("v", "vis", "visibility"), "visibility")}
_FILLERS = frozenset(("lm", "landmark", "landmarks", "poselandmark", "pose", "kp", "keypoint", "point", "joint"))
_MEDIAPIPE_NAMES = {
    **dict(zip(both("pinky"), both("little"), strict=True)),
    **dict(zip(both("foot_index"), both("toe"), strict=True)),
}
_FRAME_COLUMNS = ("frame", "frame_number", "frame_num", "frame_index", "frame_idx", "frame_id", "frame_no")
_TIME_COLUMN = re.compile(r"(?:t|time|timestamp|time_stamp)(?:_(s|sec|seconds|ms))?")
_WORLD_ORIGIN_M = 0.02  # world landmarks have their origin between the hips, to within a few millimetres


def landmark_columns(header: Sequence[str]) -> dict[tuple[str, str], int]:
    """The column of each (joint, field). Empty if the header is not MediaPipe's."""
    found = {}
    for column, name in enumerate(header):
        words = [word for word in re.findall(r"[a-z]+|[0-9]+", name) if word not in _FILLERS]
        if len(fields := [word for word in words if word in _FIELDS]) == 1:
            landmark = "_".join(word.lstrip("0") or "0" for word in words if word not in _FIELDS)
            found[landmark, _FIELDS[fields[0]]] = column
    # Columns marked "world" are read only where there are no others.
    if not any(landmark.startswith(("left_", "right_")) or landmark.isdigit() for landmark, _ in found):
        found = {(landmark.replace("world_", ""), field): column for (landmark, field), column in found.items()}
    numbers = {landmark for landmark, _ in found if landmark.isdigit()}
    names = dict(_MEDIAPIPE_NAMES)
    for first in (0, 1):
        numbered = {str(number): joint or "" for number, joint in enumerate(BLAZEPOSE, first)}
        if numbers == numbered.keys():
            names |= numbered
    columns = {(names.get(landmark, landmark), field): column for (landmark, field), column in found.items()}
    columns = {key: column for key, column in columns.items() if key[0] in _JOINTS}
    return columns if all((joint, axis) in columns for joint in both("shoulder") for axis in "xy") else {}


def read(header: Sequence[str], lines: Iterable[Line], hints: KeypointHints) -> list[Track]:
    columns = landmark_columns(header)
    clocks = [name for name in header if name in _FRAME_COLUMNS or _TIME_COLUMN.fullmatch(name)]
    values = read_columns(lines, [*columns.values(), *map(header.index, clocks)], len(header))
    by_key = dict(zip([*columns, *clocks], values.T, strict=True))

    def field(name: str, absent: float = np.nan) -> Floats:
        blank = np.full(len(values), absent)
        return coordinates(np.stack([by_key.get((joint, name), blank) for joint in _JOINTS], 1))

    points = np.stack([field(axis) for axis in "xyz"], -1)
    # Scripts fill a frame without a person with zeros or with -1.
    seen = np.isfinite(points[..., :2]).all(-1) & (points[..., :2] != 0).any(-1) & (points[..., :2] != -1).any(-1)
    if not seen.any():
        return []
    points[~seen] = np.nan
    confidence = np.nan_to_num(field("visibility", absent=1)).clip(0, 1) * seen
    off_origin = np.linalg.norm(points[:, _HIPS].mean(1), axis=-1)
    if np.isfinite(off_origin).any() and np.nanmedian(off_origin) < _WORLD_ORIGIN_M:
        capture, pixels, positions = Capture(source="mediapipe"), None, points
    else:  # z is dropped here, since it is in no unit of length
        (pixels, capture), positions = to_pixels(points[..., :2], hints, "mediapipe"), None
    times = _times({name: by_key[name] for name in clocks}, len(values), hints)
    return [Track(capture, _JOINTS, times, confidence, pixels, positions)]


def _times(clocks: dict[str, Floats], frames: int, hints: KeypointHints) -> Floats:
    """From a time column if its unit is stated or only one unit is possible, or else from the frame rate."""
    for name, values in clocks.items():
        if not (match := _TIME_COLUMN.fullmatch(name)) or frames < 2:
            continue
        if not np.isfinite(values).all():
            raise UnreadableInput("A row has no time. Fill it in, or remove the time column and give --frame-rate.")
        step = np.median(np.diff(values))
        if match[1]:
            return checked_times((values - values[0]) / (1000 if match[1] == "ms" else 1))
        # A step of exactly 1 is a count of frames; below it are seconds, and above it milliseconds.
        if not hints.frame_rate_hz and step != 1 and 1 / RATES_HZ[1] <= step <= 1000 / RATES_HZ[0]:
            return checked_times((values - values[0]) / (1000 if step > 1 else 1))
    numbers = next((clocks[name] for name in _FRAME_COLUMNS if name in clocks), np.arange(frames, dtype=float))
    return frame_times(numbers, hints.frame_rate_hz)
