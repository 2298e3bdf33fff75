"""Our own keypoint CSV: one plain table with a row for each person in each frame.

What is known of the recording is repeated in every row, so that it survives sorting and trimming in a spreadsheet.
"""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from rehabscope import limits
from rehabscope.errors import NothingToMeasure, UnreadableInput
from rehabscope.formats.hints import checked_times
from rehabscope.formats.numeric import coordinates, decimal_rows, read_columns
from rehabscope.formats.tables import Line, check_distinct, defused, to_number
from rehabscope.joints import VOCABULARY
from rehabscope.motion import Floats, Track
from rehabscope.v1 import Capture, CaptureProblem

VERSION_COLUMN = "rehabscope_format"
_VERSION = 1
# Each of a track's arrays: its columns' endings, and its decimals. None has three decimals, which a spreadsheet set
# to decimal commas would take for thousands.
_ARRAYS = {"pixels": (("x_px", "y_px"), 4), "positions": (("x_m", "y_m", "z_m"), 6), "confidence": (("confidence",), 5)}
_CAPTURE = (VERSION_COLUMN, "source", "width_px", "height_px", "simulated", "depth_measured", "mirror_flag")
_PROBLEM = ("problem_code", "problem_description", "problem_advice")
_TEXT = (*_CAPTURE, "cuts_s", *_PROBLEM)
_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def write(path: Path, tracks: Sequence[Track]) -> None:
    if not tracks:
        raise NothingToMeasure("Nobody was found, so there are no keypoints to write. Film the whole person.")
    joints = tuple(dict.fromkeys(joint for track in tracks for joint in track.joints))
    arrays = [name for name in _ARRAYS if any(getattr(track, name) is not None for track in tracks)]
    columns = [column for name in arrays for column in _columns(name, joints)]
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(["track", "time_s", *columns, *_TEXT]) + "\n")
        for number, track in enumerate(tracks, 1):
            parts = [_array_rows(track if track.joints == joints else track.select(joints), name) for name in arrays]
            rows = zip(map(repr, track.times.tolist()), *parts, _text_rows(track), strict=True)
            file.writelines(f"{number},{''.join(row)}\n" for row in rows)


def read(header: Sequence[str], lines: Iterable[Line]) -> list[Track]:
    check_distinct(header)
    place = {name: column for column, name in enumerate(header)}
    joints = tuple(dict.fromkeys(filter(None, map(_joint_of, header))))
    arrays = [name for name in _ARRAYS if name == "confidence" or place.keys() & _columns(name, joints)]
    numeric = ["track", "time_s", *(column for name in arrays for column in _columns(name, joints))]
    if absent := [name for name in (*numeric, *_TEXT) if name not in place]:
        raise UnreadableInput(f"The column '{absent[0]}' is missing. Restore it, or export the keypoints again.")
    if len(arrays) == 1:
        raise UnreadableInput("The table has no joint's coordinates. Export the keypoints again.")
    texts: list[Line] = []
    values = read_columns(_keep_text(lines, place, texts), [place[name] for name in numeric], len(header))
    if not (known := np.isfinite(values[:, :2]).all(1)).all():
        raise UnreadableInput(f"Line {texts[known.argmin()][0]} has no track or time. Complete or remove that row.")
    order = np.lexsort((values[:, 1], values[:, 0]))
    people = np.split(order, np.flatnonzero(np.diff(values[order, 0])) + 1)
    return [_track(_capture([texts[row] for row in own]), joints, arrays, values[own]) for own in people]


def _columns(array: str, joints: Sequence[str]) -> list[str]:
    return [f"{joint}_{ending}" for joint in joints for ending in _ARRAYS[array][0]]


def _joint_of(column: str) -> str:
    """Empty for a column that is not a joint's, such as one that a user has added."""
    joints = (column.removesuffix(f"_{ending}") for endings, _ in _ARRAYS.values() for ending in endings)
    return next((joint for joint in joints if joint != column and joint in VOCABULARY), "")


def _array_rows(track: Track, array: str) -> Iterable[str]:
    endings, decimals = _ARRAYS[array]
    if (values := getattr(track, array)) is None:
        return ["," * len(track.joints) * len(endings)] * len(track.times)
    return decimal_rows(values.reshape(len(values), -1), decimals)


def _text_rows(track: Track) -> list[str]:
    """A cut is in the first row after it. The problems are in the first rows, one in each."""
    capture, last = track.capture, len(track.times) - 1
    source, flags = (
        defused(capture.source),
        (int(capture.simulated), int(capture.depth_measured), int(capture.mirror_flag)),
    )
    fixed = (_VERSION, source, capture.width_px, capture.height_px, *flags)
    cuts = defaultdict(list)
    for row, cut in zip(np.searchsorted(track.times, capture.cuts_s).tolist(), capture.cuts_s, strict=True):
        cuts[min(row, last)].append(repr(cut))
    problems = dict(enumerate((one.code, one.description, one.advice) for one in capture.problems[: last + 1]))
    rows = [_quoted([*fixed, "", "", "", ""])] * len(track.times)
    for row in cuts.keys() | problems.keys():
        rows[row] = _quoted([*fixed, " ".join(cuts[row]), *map(defused, problems.get(row, ("", "", "")))])
    return rows


def _quoted(cells: Sequence[object]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(["", *cells])
    return text.getvalue().removesuffix("\r\n")


def _keep_text(lines: Iterable[Line], place: Mapping[str, int], texts: list[Line]) -> Iterator[Line]:
    """Passes the rows on, and keeps the few cells that are not coordinates."""
    for line, cells in lines:
        # A workbook leaves out the empty cells at the end of a row.
        texts.append((line, [cells[place[name]].strip() if place[name] < len(cells) else "" for name in _TEXT]))
        version = to_number(texts[-1][1][0])
        if version is None:
            raise UnreadableInput(f"Line {line} has no format version: it is cut short, or not a frame. Remove it.")
        if version != _VERSION:
            raise UnreadableInput(
                f"Line {line} is in keypoint format {version:g}, and only {_VERSION} is known. Upgrade rehabscope."
            )
        yield line, cells


def _capture(texts: Sequence[Line]) -> Capture:
    line, (_, source, *size, simulated, depth_measured, mirror_flag) = texts[0][0], texts[0][1][: len(_CAPTURE)]
    try:
        capture = Capture(
            source=source,
            width_px=_whole(size[0]),
            height_px=_whole(size[1]),
            simulated=_flag(simulated),
            depth_measured=_flag(depth_measured),
            mirror_flag=_flag(mirror_flag),
        )
        for row in texts:
            line, (*_, cuts, code, description, advice) = row
            capture.cuts_s.extend(map(_number, cuts.split()))
            if code or description:
                capture.problems.append(CaptureProblem(code=code, description=description, advice=advice))
    except ValueError:
        raise UnreadableInput(
            f"Line {line} has a picture size, flag or cut that cannot be read. Export the keypoints again."
        ) from None
    limits.check_picture(capture.width_px, capture.height_px)
    return capture


def _number(cell: str) -> float:
    if (value := to_number(cell)) is None:
        raise ValueError
    return value


def _whole(cell: str) -> int:
    """A spreadsheet may show 1280 as "1280.00" or as "1,280"."""
    return int(re.sub(r"(?<=[1-9])[.,'\s](?=\d{3}\b)|[.,]0+$", "", cell))


def _flag(cell: str) -> bool:
    return bool(_whole(_FLAGS.get(cell.lower(), cell)))


def _track(capture: Capture, joints: tuple[str, ...], arrays: Sequence[str], values: Floats) -> Track:
    ends = np.cumsum([len(joints) * len(_ARRAYS[name][0]) for name in arrays])
    parts = np.split(coordinates(values[:, 2:]), ends[:-1], axis=1)
    found = {name: part.reshape(len(values), len(joints), -1) for name, part in zip(arrays, parts, strict=True)}
    confidence = np.nan_to_num(found.pop("confidence")[..., 0])
    if confidence.min() < 0 or confidence.max() > 1:
        raise UnreadableInput(
            "A confidence is not from 0 to 1, as when a spreadsheet drops decimal points. Use the original file."
        )
    # One person may lack an array that another has.
    found = {name: array for name, array in found.items() if np.isfinite(array).any()} or found
    times = checked_times(values[:, 1].copy())
    return Track(capture, joints, times, confidence, found.get("pixels"), found.get("positions"))
