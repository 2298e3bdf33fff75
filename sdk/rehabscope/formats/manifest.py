"""A manifest: a table that lists recordings, with what is known about each."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rehabscope.errors import BadRequest, RehabscopeError, UnreadableInput
from rehabscope.formats.dates import parse_time
from rehabscope.formats.tables import (
    TABLE_SUFFIXES,
    TOP_ROWS,
    Row,
    check_distinct,
    column_name,
    read_lines,
    read_table,
    to_number,
)
from rehabscope.v1 import Conditions, KeypointHints, RecordingOptions

__all__ = ["COLUMNS", "ManifestRow", "is_manifest", "parse_hints", "read_manifest"]

COLUMNS = (
    *("file", "visit", "patient", "affected_side", "exercise", "side", "mirrored", "track", "recorded_at"),
    *("load", "help", "posture", "frame_rate", "picture_size", "layout"),
)
_ALIASES = {
    "affected": "affected_side",
    "exercise_id": "exercise",
    "fps": "frame_rate",
    "frame_rate_hz": "frame_rate",
    "patient_id": "patient",
    "visit_id": "visit",
}
_SHORT_FORMS = {"l": "left", "r": "right", "y": "yes", "true": "yes", "1": "yes", "n": "no", "false": "no", "0": "no"}
_MISSPELLING = 0.9  # as difflib's ratio, one letter wrong in a long name: "mirored", "excercise"
_MOST_COLUMNS = 50  # a keypoint table has more, and may also have a column named "file"


@dataclass(frozen=True)
class ManifestRow:
    line: int
    path: Path  # joined to the manifest's folder; it need not exist
    visit: str
    patient: str
    affected_side: str
    options: RecordingOptions


def is_manifest(path: Path) -> bool:
    """Whether the file is a table with a column named "file", and no keypoints."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return False
    try:
        for _, cells in islice(read_lines(path, key="file"), TOP_ROWS):
            names = [column_name(cell) for cell in cells]
            if "file" in names:
                return len(names) <= _MOST_COLUMNS or not any(re.search(r"(^|_)x\d*(_|$)", name) for name in names)
    except RehabscopeError:
        pass  # `read_keypoints` meets the same fault, and reports it
    return False


def read_manifest(path: Path, defaults: RecordingOptions | None = None) -> list[ManifestRow]:
    """An empty cell takes its value from `defaults`. Columns that are not in `COLUMNS` are ignored."""
    rows = read_table(path, key="file")
    if not rows:
        raise UnreadableInput("The manifest lists no recordings. Add a row for each under the header.")
    _check_spelling([_ALIASES.get(name, name) for name in rows[0].cells])
    return [_recording(row, path.parent, defaults or RecordingOptions()) for row in rows]


def _check_spelling(names: list[str]) -> None:
    """Ignoring a misspelt "mirrored" would swap left and right without a word."""
    check_distinct(names)
    absent = [column for column in COLUMNS if column not in names]
    for name in names:
        if name not in COLUMNS and (meant := difflib.get_close_matches(name, absent, 1, _MISSPELLING)):
            raise UnreadableInput(f"The manifest's column '{name}' looks like '{meant[0]}' misspelt. Rename it.")


def _recording(row: Row, folder: Path, defaults: RecordingOptions) -> ManifestRow:
    cells = dict.fromkeys(COLUMNS, "") | {_ALIASES.get(name, name): cell for name, cell in row.cells.items()}
    try:
        if not cells["file"] or "\0" in cells["file"]:
            raise BadRequest("It names no file. Fill in 'file', or remove the row.")
        path = folder / cells["file"].replace("\\", "/")
        stated = RecordingOptions(
            name=path.name,
            exercise="_".join(cells["exercise"].lower().split()),
            side=_choice(cells, "side", ("both", "left", "right", "alternating")),
            mirrored=_choice(cells, "mirrored", ("yes", "no")) == "yes",
            person=_track(cells["track"]),
            conditions=Conditions(
                load=cells["load"],
                help=cells["help"],
                posture=_choice(cells, "posture", ("sitting", "standing", "lying")),
            ),
            hints=parse_hints(cells["frame_rate"], cells["picture_size"], cells["layout"]),
        )
        options = RecordingOptions()
        options.MergeFrom(defaults)
        options.MergeFrom(stated)
        if cells["mirrored"]:  # merging cannot turn it off
            options.mirrored = stated.mirrored
        if cells["recorded_at"]:
            options.recorded_at.FromDatetime(parse_time(cells["recorded_at"]))
        affected_side = _choice(cells, "affected_side", ("left", "right", "both"))
    except BadRequest as error:
        raise UnreadableInput(f"Line {row.line} of the manifest: {error}") from None
    return ManifestRow(row.line, path, cells["visit"], cells["patient"], affected_side, options)


def _choice(cells: Mapping[str, str], column: str, allowed: Sequence[str]) -> str:
    word = cells[column].lower()
    word = _SHORT_FORMS.get(word, word)
    if word and word not in allowed:
        raise BadRequest(f"'{column}' has an unknown value. Write one of {', '.join(allowed)}, or leave it empty.")
    return word


def _track(cell: str) -> int:
    if not (match := re.fullmatch(r"(?:0*([1-9][0-9]{0,3})(?:[.,]0+)?)?", cell)):
        raise BadRequest("'track' is not a person's number. Count from 1, or leave it empty.")
    return int(match[1] or 0)


def parse_hints(frame_rate: str, picture_size: str, layout: str) -> KeypointHints:
    """From a row's cells or a command's options. Each may be empty."""
    hints = KeypointHints(layout=layout.lower())
    if frame_rate:
        hints.frame_rate_hz = to_number(frame_rate) or 0
        if hints.frame_rate_hz <= 0:
            raise BadRequest("The frame rate is not a number above zero. Write frames a second, such as 29.97.")
    if picture_size:
        if not (size := re.fullmatch(r"([1-9][0-9]{0,5}) ?[xX×] ?([1-9][0-9]{0,5})", picture_size)):
            raise BadRequest("The picture size is not a size. Write WIDTHxHEIGHT, such as 1280x720.")
        hints.width_px, hints.height_px = map(int, size.groups())
    return hints
