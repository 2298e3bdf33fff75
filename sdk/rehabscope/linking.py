"""Joins the people found frame by frame into one track for each person."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from rehabscope import limits
from rehabscope.joints import both
from rehabscope.motion import Floats, Track
from rehabscope.v1 import Capture

_ANCHORS = ("nose", *both("shoulder", "hip", "hand_base", "middle_1"))
# What makes a sighting somebody else. Each is the most that one person changes between frames; they
# add in quadrature, so that several near misses also count. Lengths are in trunk lengths.
_JUMP = 0.4
_WALK_PER_S = 2.0  # the jump that is allowed grows at this rate while a person is out of sight
_UNRECOGNISED_JUMP = 1.5  # but no further than this, unless their colours vouch for them
_LOG_SIZE_CHANGE = 0.3
_COLOUR_CHANGE = 0.7  # the share of the histogram that has moved
_COLOUR_ALONE = 0.75  # colour alone never parts consecutive frames: a weight held before the chest changes it all
_MEMORY_S = 1.0  # of size, colours and velocity
_LEAST_SIGHTINGS = 0.1  # a track with less than this share of the longest one's frames is a passing error
_SMALLEST_PX = 1e-3  # points that all but coincide are no body
_JOINT_BYTES = 24  # in each frame of a track, seen or not
_MOST_PEOPLE = 32  # remembered at once, and returned: it bounds both time and memory


@dataclass(frozen=True, eq=False, slots=True)
class Sighting:
    """One person in one frame."""

    pixels: Floats  # (joints, 2); NaN where missing
    confidence: Floats  # (joints,)
    positions: Floats | None = None  # (joints, 3) metres
    colours: Floats | None = None  # a histogram of the clothes that sums to 1


@dataclass(eq=False)
class _Person:
    time: float
    scene: int
    anchors: Floats
    size: float
    colours: Floats | None
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    # Packed, because the objects of a long recording's sightings would take three times the room.
    frames: array[int] = field(default_factory=lambda: array("q"))
    rows: bytearray = field(default_factory=bytearray)  # for each joint: 2 pixels, confidence, 3 metres


class Linker:
    """Is given each frame's sightings in turn."""

    def __init__(self, joints: Sequence[str]) -> None:
        self._joints, self._frame = tuple(joints), -1
        self._columns = np.array([joints.index(name) if name in joints else -1 for name in _ANCHORS])
        self._everyone: list[_Person] = []
        self._recent: list[_Person] = []

    def add(self, time: float, scene: int, sightings: Sequence[Sighting]) -> None:
        """`scene` is the number of cuts so far."""
        self._frame += 1
        found = []
        for sighting in sightings:
            anchors = np.where(self._columns[:, None] < 0, np.nan, sighting.pixels[self._columns])
            if (size := _size(anchors)) > _SMALLEST_PX:
                found.append(_Person(time, scene, anchors, size, sighting.colours))
                found[-1].frames.append(self._frame)
                found[-1].rows += _packed(sighting)
        found.sort(key=lambda new: np.nanmean(new.anchors[:, 0]))
        pairs = [(_difference(old, new), old, new) for old in self._recent for new in found]
        # Of two who fit, the one with the longer history wins: a stray sighting must not split a track.
        # Somebody from before a cut is known by colour alone, and never wins against one who is in this scene.
        pairs.sort(key=lambda pair: pair[0] + 1 / len(pair[1].frames) ** 0.5 + 2 * (pair[1].scene != scene))
        for difference, old, new in pairs:
            if difference < 1 and new in found and old.frames[-1] != self._frame:
                _extend(old, new)
                found.remove(new)
        self._everyone += found
        self._recent = sorted(self._recent + found, key=lambda person: person.time)[-_MOST_PEOPLE:]

    def tracks(self, capture: Capture, times: Floats) -> list[Track]:
        """One for each person, in order of first appearance and then from left to right."""
        least = _LEAST_SIGHTINGS * max((len(person.frames) for person in self._everyone), default=0)
        room = max(limits.KEYPOINT_BYTES // max(len(times) * len(self._joints) * _JOINT_BYTES, 1), 1)
        most_seen = set(sorted(self._everyone, key=lambda person: -len(person.frames))[: min(room, _MOST_PEOPLE)])
        kept = [person for person in self._everyone if person in most_seen and len(person.frames) >= least]
        return [_track(capture, self._joints, times, person) for person in kept]


def link(capture: Capture, joints: Sequence[str], times: Floats, frames: Iterable[Sequence[Sighting]]) -> list[Track]:
    linker, scenes = Linker(joints), np.searchsorted(capture.cuts_s, times, side="right")
    for time, scene, sightings in zip(times.tolist(), scenes.tolist(), frames, strict=False):
        linker.add(time, scene, sightings)
    return linker.tracks(capture, times)


def _size(anchors: Floats) -> float:
    """The trunk's length in pixels, from whichever of trunk, shoulders, neck and palms is least foreshortened."""
    left, right = anchors[[1, 3]], anchors[[2, 4]]
    shoulders, hips = (np.fmin(left, right) + np.fmax(left, right)) / 2  # from the side, only the near one is given
    spans = np.array([shoulders - hips, anchors[1] - anchors[2], anchors[0] - shoulders, *(anchors[5:7] - anchors[7:])])
    lengths = np.nan_to_num(np.hypot(*spans.T)) * [1, 1.4, 2, 5, 5]
    return float(lengths[:3].max() or lengths.max())


def _difference(old: _Person, new: _Person) -> float:
    """Below 1 for the same person."""
    gap = new.time - old.time
    moves = np.hypot(*(new.anchors - old.anchors - old.velocity * min(gap, _MEMORY_S / 2)).T)
    moves = np.sort(moves[np.isfinite(moves)])
    if not moves.size:
        return np.inf
    allowed, colour = _JUMP + _WALK_PER_S * gap, 0.0
    if old.colours is None or new.colours is None:
        allowed = min(allowed, _UNRECOGNISED_JUMP)
    else:
        colour = float(np.abs(new.colours - old.colours).sum()) / 2 / _COLOUR_CHANGE
        if new.scene != old.scene:
            return colour
        colour = min(colour, _COLOUR_ALONE + max(gap - _MEMORY_S / 4, 0))
    growth = np.log(new.size / old.size) / (_LOG_SIZE_CHANGE * min(1 + gap / 2, 2))
    return float(np.linalg.norm([moves[(len(moves) - 1) // 2] / old.size / allowed, growth, colour]))


def _extend(old: _Person, new: _Person) -> None:
    gap = new.time - old.time
    weight = min(gap / _MEMORY_S * 3, 0.5)
    steps = new.anchors - old.anchors
    old.velocity += weight * (steps[np.isfinite(steps[:, 0])].mean(0) / gap - old.velocity)
    old.size += weight * (new.size - old.size)
    if new.scene != old.scene:  # the camera has moved, not the person
        old.scene, old.size, old.velocity = new.scene, new.size, new.velocity
    if old.colours is not None and new.colours is not None:
        old.colours = old.colours + max(weight / 6, 1 / (len(old.frames) + 1)) * (new.colours - old.colours)
    old.time, old.anchors = new.time, new.anchors
    old.frames += new.frames
    old.rows += new.rows


def _packed(sighting: Sighting) -> bytes:
    positions = np.full((len(sighting.pixels), 3), np.nan) if sighting.positions is None else sighting.positions
    return np.column_stack([sighting.pixels, sighting.confidence, positions]).astype(np.float32).tobytes()


def _track(capture: Capture, joints: tuple[str, ...], times: Floats, person: _Person) -> Track:
    rows = np.frombuffer(person.rows, np.float32).reshape(-1, len(joints), 6)

    def spread_out(seen: Floats, blank: float) -> Floats:
        values = np.full((len(times), *seen.shape[1:]), blank, np.float32)
        values[person.frames] = seen
        return values

    positions = spread_out(rows[..., 3:], np.nan) if np.isfinite(rows[..., 3]).any() else None
    return Track(capture, joints, times, spread_out(rows[..., 2], 0), spread_out(rows[..., :2], np.nan), positions)
