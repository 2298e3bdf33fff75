"""Chooses the reader for a keypoint file, from its ending and then from what is in it."""

from itertools import chain, islice
from pathlib import Path

from rehabscope import limits
from rehabscope.errors import NothingToMeasure, UnreadableInput
from rehabscope.formats import c3d_file, detections, mediapipe_table, sensor_table, track_table, trc_file
from rehabscope.formats.hints import check
from rehabscope.formats.tables import TABLE_SUFFIXES, TOP_ROWS, cannot_open, column_name, read_lines, to_number
from rehabscope.motion import Track
from rehabscope.v1 import KeypointHints

_LEAST_NUMBERS = 24  # twelve limb joints in 2D; a row with fewer is a title or a note, and not a frame


def read(path: Path, hints: KeypointHints) -> list[Track]:
    check(hints)
    try:
        tracks = detections.read_openpose_folder(path, hints) if path.is_dir() else _read_file(path, hints)
    except OSError as error:
        raise cannot_open(error) from None
    if not tracks:
        raise NothingToMeasure("The keypoints show nobody. Check that the tool that wrote them found the person.")
    return tracks


def _read_file(path: Path, hints: KeypointHints) -> list[Track]:
    size, suffix = path.stat().st_size, path.suffix.lower()
    limits.check_size(size, limits.KEYPOINT_BYTES)
    if not size:
        raise UnreadableInput("The file is empty. Copy or export it again.")
    if suffix == ".mot":
        raise UnreadableInput("A MOT file holds a model's angles or forces, not positions. Give the TRC or C3D file.")
    if suffix not in _READERS:
        raise UnreadableInput(f"Keypoints are not read from this kind of file. Give one of {', '.join(_READERS)}.")
    return _READERS[suffix](path, hints)


def _read_table(path: Path, hints: KeypointHints) -> list[Track]:
    lines = read_lines(path)
    for line, cells in islice(lines, TOP_ROWS):
        header = [column_name(cell) for cell in cells]
        if track_table.VERSION_COLUMN in header:
            return track_table.read(header, lines)
        if mediapipe_table.landmark_columns(header):
            return mediapipe_table.read(header, lines, hints)
        words = cells[0].split() if not any(cells[1:]) else cells  # numbers may be separated by spaces alone
        if sum(to_number(word) is not None for word in words) >= _LEAST_NUMBERS:
            return sensor_table.read(chain([(line, cells)], lines), hints)
    where = "first sheet" if path.suffix.lower() == ".xlsx" else "table"
    raise UnreadableInput(
        f"The {where} holds no keypoints of a known kind. Give a table from rehabscope, MediaPipe or Kinect v2."
    )


_READERS = {
    ".c3d": c3d_file.read,
    ".json": detections.read_json,
    ".jsonl": detections.read_json,
    ".npy": detections.read_array,
    ".trc": trc_file.read,
    ".zip": detections.read_openpose_zip,
    **dict.fromkeys(TABLE_SUFFIXES, _read_table),
}
