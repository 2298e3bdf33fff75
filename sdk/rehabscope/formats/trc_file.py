"""Reads and writes TRC, the marker format of OpenSim and Motion Analysis."""

from pathlib import Path

import numpy as np

from rehabscope import limits
from rehabscope.errors import UnreadableInput
from rehabscope.formats import markers
from rehabscope.formats.hints import RATES_HZ, checked_times, frame_times
from rehabscope.formats.numeric import NumberReader, decimal_rows
from rehabscope.formats.tables import CELL_BYTES, to_number
from rehabscope.motion import Floats, Kinematics, Track
from rehabscope.v1 import KeypointHints

_HEADER_LINES = 5
_FACTS = (
    *("DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"),
    *("OrigDataRate", "OrigDataStartFrame", "OrigNumFrames"),
)
_ROUNDING_S = 0.005  # some writers give times to two decimals


def read(path: Path, hints: KeypointHints) -> list[Track]:
    # The first line holds a path in its writer's own encoding, and nothing that is needed.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) <= _HEADER_LINES or not lines[0][1].lower().lstrip().startswith("pathfiletype"):
        raise UnreadableInput("The file has no TRC header, or no frames after it. Export it again as TRC.")
    limits.check_length(0, len(lines) - _HEADER_LINES)
    facts = dict(zip(lines[1][1].lower().split(), lines[2][1].lower().split(), strict=False))
    if facts.get("units") not in markers.METRES:
        raise UnreadableInput("The TRC header gives no known unit of length. Set its Units to m, cm or mm.")
    labels = [label.strip() for label in _cells(lines[3][1])[2:] if label.strip()]
    width, reader, rows = 2 + 3 * len(labels), NumberReader(), []
    for number, line in lines[_HEADER_LINES:]:
        cells = _cells(line)
        # Some writers leave out the tabs of lost markers at the end of a row.
        whole_markers = len(cells) > 2 and (len(cells) - 2) % 3 == 0 and "\t" in line
        if any(map(str.strip, cells[width:])) or (len(cells) < width and not whole_markers):
            raise UnreadableInput(f"Line {number} does not match the header's {len(labels)} markers. Export it again.")
        rows.append(reader.row(number, cells[:width]))
    limits.check_size(len(rows) * width * CELL_BYTES, limits.KEYPOINT_BYTES)  # short rows swell when padded
    values = np.array([np.pad(row, (0, width - len(row)), constant_values=np.nan) for row in rows])
    times = _times(values[:, 0], values[:, 1], to_number(facts.get("datarate", "")) or hints.frame_rate_hz)
    points = values[:, 2:].reshape(len(values), len(labels), 3) * markers.METRES[facts["units"]]
    return markers.to_tracks("trc", labels, points, times)


def write(path: Path, kinematics: Kinematics) -> None:
    """In metres, with OpenSim's axes: x forward, y up, z to the right of a person who faces the camera."""
    points, joints, rate = markers.from_kinematics(kinematics), kinematics.body.joints, f"{kinematics.rate_hz:.6f}"
    frames = len(points)
    header = (
        ("PathFileType", 4, "(X/Y/Z)", "markers.trc"),
        _FACTS,
        (rate, rate, frames, len(joints), "m", rate, 1, frames),
        ("Frame#", "Time", *(f"{joint}\t\t" for joint in joints)),
        ("", "", *(f"{axis}{number}" for number in range(1, len(joints) + 1) for axis in "XYZ")),
        (),
    )
    rows = decimal_rows(np.column_stack([kinematics.times, points.reshape(frames, -1)]), 6, "\t", missing="NaN")
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines("\t".join(map(str, cells)) + "\n" for cells in header)
        file.writelines(f"{frame}{row}\n" for frame, row in enumerate(rows, 1))


def _cells(line: str) -> list[str]:
    return line.split("\t") if "\t" in line else line.split()


def _times(numbers: Floats, stated: Floats, rate_hz: float) -> Floats:
    """The time column, unless it is only a rounded copy of what the frame numbers and the rate give."""
    if rate_hz >= RATES_HZ[0] and np.isfinite(np.stack([numbers, stated])).all():
        error = (numbers - numbers[0]) / rate_hz - (stated - stated[0])
        if np.abs(error).max() <= 2 * _ROUNDING_S:
            return frame_times(numbers, rate_hz)
    return checked_times(stated) - float(stated[0])
