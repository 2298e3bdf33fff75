"""Reads the 2D tools that list the people in each frame: OpenPose, OpenPifPaf, and arrays saved from them."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rehabscope import limits
from rehabscope.errors import NothingToMeasure, OverLimit, UnreadableInput
from rehabscope.formats import layouts
from rehabscope.formats.frame_files import number_frames
from rehabscope.formats.hints import frame_times, to_pixels
from rehabscope.formats.numeric import coordinates
from rehabscope.joints import SIDES, hand
from rehabscope.linking import Sighting, link
from rehabscope.motion import Floats, Track
from rehabscope.v1 import KeypointHints

_HANDS = (*hand("left"), *hand("right"))
_FRAME_BYTES = 2**22  # a person with face and hands takes 4 kB
_MOST_IN_A_FRAME = 32  # those with the most points are kept; pairing people between frames takes the square of this
_NOT_SPACE = re.compile(r"\S")
_UNKNOWN_JSON = "The JSON is not keypoints from OpenPose or OpenPifPaf. Give that tool's output as it was written."


class _Person(NamedTuple):
    frame: int  # the place among the frames that the file has
    body: Floats  # (points, 3): x, y, confidence
    hands: Floats | None = None  # (42, 3)


def read_openpose_folder(folder: Path, hints: KeypointHints) -> list[Track]:
    names = number_frames(path.name for path in folder.iterdir())
    _check_sizes([(folder / name).stat().st_size for name in names.values()])
    return _openpose(names, ((folder / name).read_bytes() for name in names.values()), hints)


def read_openpose_zip(path: Path, hints: KeypointHints) -> list[Track]:
    """Nothing is unpacked to disk, and no more is unpacked in memory than the sizes that the zip states."""
    try:
        with zipfile.ZipFile(path) as archive:
            parts = {part.filename.replace("\\", "/"): part for part in archive.infolist()}
            names = number_frames(parts)
            frames = [parts[name] for name in names.values()]
            _check_sizes([part.file_size for part in frames])
            # zipfile unpacks the other methods with no bound on the result.
            if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in frames):
                raise UnreadableInput("The zip uses an unusual compression. Zip the folder with the default settings.")
            return _openpose(names, (archive.open(part).read(part.file_size + 1) for part in frames), hints)
    except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError:
        raise UnreadableInput("The zip is damaged or has a password. Zip the OpenPose folder again.") from None


def read_json(path: Path, hints: KeypointHints) -> list[Track]:
    """OpenPifPaf's video output: a record for each frame, one after another or in a list."""
    numbers: list[float] = []
    people = []
    try:
        for record in _records(path.read_text(encoding="utf-8-sig", errors="replace")):
            if "people" in record:
                raise NothingToMeasure("The file is one frame of OpenPose's output. Give its folder, or a zip of it.")
            if "keypoints" in record and "image_id" not in record:
                raise NothingToMeasure("The file holds one picture's keypoints, and no movement. Give a video's.")
            people += _clearest(_Person(len(numbers), _triples(one["keypoints"])) for one in record["predictions"])
            numbers.append(float(record["frame"]))
            limits.check_length(0, len(numbers))
    except json.JSONDecodeError as error:
        raise UnreadableInput(f"The JSON is damaged or not UTF-8 at line {error.lineno}. Export it again.") from None
    except KeyError, TypeError, ValueError, OverflowError, RecursionError:
        raise UnreadableInput(_UNKNOWN_JSON) from None
    return _tracks("openpifpaf", numbers, people, hints)


def read_array(path: Path, hints: KeypointHints) -> list[Track]:
    """One person as an array of frames, points and (x, y, confidence)."""
    try:
        values = np.lib.format.open_memmap(path, mode="r")  # which unpickles nothing, and checks the stated size
    except Exception:  # the header is Python source, and its parser raises many kinds
        raise UnreadableInput("The file is not a plain NumPy array. Save it again with numpy.save.") from None
    if values.ndim != 3 or values.shape[2] != 3 or values.dtype.kind != "f" or not values.size:
        raise UnreadableInput("The array is not frames × points × (x, y, confidence). Save it in that shape.")
    limits.check_length(0, len(values))
    # OpenPose's confidence can pass 1 by a little.
    if ((values[..., 2] < 0) | (values[..., 2] > 2)).any():
        raise UnreadableInput("The array's third values are not confidences from 0 to 1. Give 3D points as TRC or C3D.")
    return _tracks("array", range(len(values)), [_Person(*one) for one in enumerate(np.array(values, float))], hints)


def _check_sizes(sizes: Sequence[int]) -> None:
    limits.check_length(0, len(sizes))
    limits.check_size(sum(sizes), limits.KEYPOINT_BYTES)
    if max(sizes) > _FRAME_BYTES:
        raise OverLimit(f"One frame's file is larger than the limit of {_FRAME_BYTES >> 20} MiB. Remove that file.")


def _records(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        yield from value if isinstance(value, list) else [value]


def _openpose(numbers: Iterable[int], files: Iterable[bytes], hints: KeypointHints) -> list[Track]:
    people = []
    for frame, (number, data) in enumerate(zip(numbers, files, strict=True)):
        try:
            people += _clearest(_openpose_person(frame, person) for person in json.loads(data)["people"])
        except AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError:
            raise UnreadableInput(
                f"The file of frame {number} is damaged, or not from OpenPose. Remove it, or run OpenPose again."
            ) from None
    return _tracks("openpose", list(numbers), people, hints)


def _openpose_person(frame: int, person: Mapping[str, Any]) -> _Person:
    def part(name: str) -> Floats:
        """Older versions of OpenPose have no "_2d" on their keys."""
        return _triples(person.get(f"{name}_keypoints_2d") or person.get(f"{name}_keypoints") or [])

    found = [part(f"hand_{side}") for side in SIDES]
    if not any(map(len, found)):
        return _Person(frame, part("pose"))
    hands = np.stack([points if len(points) else np.zeros((len(_HANDS) // 2, 3)) for points in found])
    return _Person(frame, part("pose"), hands.reshape(len(_HANDS), 3))


def _triples(values: Any) -> Floats:
    return np.array(values, float).reshape(-1, 3)


def _clearest(people: Iterable[_Person]) -> list[_Person]:
    found = [person for person in people if len(person.body)]
    if len(found) > _MOST_IN_A_FRAME:
        found.sort(key=lambda person: -np.count_nonzero(person.body[:, 2] > 0))
    return found[:_MOST_IN_A_FRAME]


def _tracks(source: str, numbers: Sequence[float], people: Sequence[_Person], hints: KeypointHints) -> list[Track]:
    if not people:
        return []
    if len({len(person.body) for person in people}) > 1:
        raise UnreadableInput("The number of points differs between people or frames. Export them from one model.")
    points = np.array([person.body for person in people])
    count = points.shape[1]
    if any(person.hands is not None for person in people):
        none = np.zeros((len(_HANDS), 3))
        points = np.hstack([points, [none if person.hands is None else person.hands for person in people]])
    points = coordinates(points)
    # A coordinate of exactly zero is these tools' mark for a lost point, whatever its confidence.
    seen = (points[..., 2] > 0) & np.isfinite(points).all(-1) & points[..., :2].all(-1)
    if not seen.any():
        return []
    pixels, capture = to_pixels(np.where(seen[..., None], points[..., :2], np.nan), hints, source)
    layout = chain(layouts.choose(pixels[:, :count], hints.layout), _HANDS[: points.shape[1] - count])
    columns = {joint: column for column, joint in enumerate(layout) if joint}
    kept = list(columns.values())
    pixels, confidence = pixels[:, kept], np.where(seen, points[..., 2].clip(0, 1), 0)[:, kept]
    times = frame_times(np.array(numbers), hints.frame_rate_hz)
    frames: list[list[Sighting]] = [[] for _ in times]
    for place, person in enumerate(people):
        frames[person.frame].append(Sighting(pixels[place], confidence[place]))
    return link(capture, list(columns), times, frames)
