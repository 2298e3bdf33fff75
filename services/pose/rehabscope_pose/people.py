"""Turns what was read in each frame into one track for each real person."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rehabscope.joints import SIDES, hand
from rehabscope.linking import Linker, Sighting, link
from rehabscope.motion import Floats, Track
from rehabscope.series import runs
from rehabscope.swaps import unswapped
from rehabscope.v1 import Capture
from rehabscope_pose.landmarks import BODY_JOINTS, Reading
from rehabscope_pose.mirroring import unbiased
from rehabscope_pose.observation import Observation

HAND_JOINTS = (*hand("left"), *hand("right"))
# The networks see people in bottles, with visibility near 1. The heat map's peaks at the nose and
# shoulders tell them apart: their median over a track is below 0.5 for things, 0.75 or more for people.
_REAL = 0.6
_HIDDEN_S = 0.1  # a shorter loss is the network's own slip
_HALF_HIDDEN_S = 0.25  # a walker takes about this long to get from the patient's elbow to their face
_CLOSE_UP = 0.4  # of the frames; a hand that is in view for less, with no body, only reached into the picture
_AT_ONCE = 64  # frames linked in one go. One at a time, between the networks, the code runs from cold caches.
_AT_WRIST = 0.35  # how far a hand's base may be from the body's wrist, as a share of the hand's crop


class People:
    """Is given each frame's observation in turn."""

    def __init__(self) -> None:
        self._linker, self._hands = Linker(BODY_JOINTS), list[list[Reading]]()
        self._realness = array("d")  # for each body read: its frame, its nose's x, and its realness
        self._waiting: list[tuple[float, int, Observation]] = []

    def add(self, time: float, scene: int, seen: Observation) -> None:
        self._waiting.append((time, scene, seen))
        if len(self._waiting) == _AT_ONCE:
            self._link()

    def _link(self) -> None:
        for time, scene, seen in self._waiting:
            for body in seen.bodies:
                self._realness.extend((len(self._hands), body.sighting.pixels[0, 0], body.realness))
            self._linker.add(time, scene, [body.sighting for body in seen.bodies])
            self._hands.append(seen.hands)
        self._waiting.clear()

    def tracks(self, capture: Capture, times: Floats) -> list[Track]:
        self._link()
        people = [_without_half_hidden(t) for t in self._linker.tracks(capture, times) if self._is_real(t)]
        if any(self._hands):
            people = _with_hands(people, self._hands) if people else _lone_hands(capture, times, self._hands)
        return [unbiased(unswapped(track)) for track in people]

    def _is_real(self, track: Track) -> bool:
        assert track.pixels is not None
        frames, noses, realness = np.reshape(self._realness, (-1, 3)).T
        return bool(np.median(realness[track.pixels[frames.astype(int), 0, 0] == noses]) >= _REAL)


def _without_half_hidden(track: Track) -> Track:
    """Just before and after a person is hidden altogether, the network is sure of limbs that are already covered."""
    assert track.pixels is not None
    assert track.positions is not None
    times, doubtful = track.times, np.zeros(len(track.times), bool)
    for gap in runs(track.confidence.max(axis=1) == 0):
        if gap.start > 0 and gap.stop < len(times) and times[gap.stop] - times[gap.start] >= _HIDDEN_S:
            doubtful |= (times > times[gap.start] - _HALF_HIDDEN_S) & (times < times[gap.stop - 1] + _HALF_HIDDEN_S)
    track.confidence[doubtful], track.pixels[doubtful], track.positions[doubtful] = 0, np.nan, np.nan
    return track


def _with_hands(people: list[Track], hands: Sequence[list[Reading]]) -> list[Track]:
    """Give each hand to the nearest free wrist. The body, not the hand network, says which side it is."""
    people = [track.select((*BODY_JOINTS, *HAND_JOINTS)) for track in people]
    arms = [
        (track, BODY_JOINTS.index(f"{side}_wrist"), track.joints.index(hand(side)[0]), side)
        for track in people
        for side in SIDES
    ]
    wrists = np.stack([track.pixels[:, wrist] for track, wrist, *_ in arms if track.pixels is not None], axis=1)
    for frame, readings in enumerate(hands):
        apart = np.array([np.hypot(*(wrists[frame] - r.sighting.pixels[0]).T) / r.wanted.side for r in readings])
        while (apart < _AT_WRIST).any():
            which, arm = np.unravel_index(np.nanargmin(apart), apart.shape)
            apart[which], apart[:, arm] = np.inf, np.inf
            (track, wrist, first, side), seen = arms[arm], readings[which].sighting
            assert track.pixels is not None
            assert track.positions is not None
            assert seen.positions is not None
            columns = slice(first, first + len(seen.pixels))
            track.pixels[frame, columns] = seen.pixels
            # A left palm has the outline of a right back. If the network took it for that, its depth is inverted.
            depth = 1 if (readings[which].left > 0.5) == (side == "left") else -1
            shape = (seen.positions - seen.positions[0]) * [1, 1, depth]
            track.positions[frame, columns] = shape + track.positions[frame, wrist]
            track.confidence[frame, columns] = (
                seen.confidence * max(readings[which].left, 1 - readings[which].left) ** 2
            )
    return people


def _lone_hands(capture: Capture, times: Floats, hands: Sequence[list[Reading]]) -> list[Track]:
    """A close-up. Each hand is tracked as both sides, and keeps the one that its frames vote for."""

    def as_both(reading: Reading) -> Sighting:
        seen = reading.sighting
        assert seen.positions is not None
        votes = np.outer([reading.left, 1 - reading.left], seen.confidence).ravel()
        return Sighting(np.tile(seen.pixels, (2, 1)), votes, np.tile(seen.positions, (2, 1)))

    tracks: list[Track] = []
    for track in link(capture, HAND_JOINTS, times, [[as_both(reading) for reading in frame] for frame in hands]):
        votes = track.confidence.reshape(len(times), 2, -1)
        side = SIDES[votes.sum(axis=(0, 2)).argmax()]
        one = replace(track.select(hand(side)), confidence=votes.sum(axis=1))
        # A hand changes its outline too fast to be linked through every turn, so pieces that never meet are one.
        for place, earlier in enumerate(tracks):
            if earlier.joints == one.joints and not (earlier.confidence * one.confidence).any():
                tracks[place] = replace(earlier, **_arrays(np.fmax, earlier, one))
                break
        else:
            tracks.append(one)
    tracks = [track for track in tracks if track.confidence.any(axis=1).mean() >= _CLOSE_UP]
    if len(tracks) == 2 and tracks[0].joints != tracks[1].joints:  # one person's pair
        joined = _arrays(lambda *pair: np.concatenate(pair, axis=1), *tracks)
        return [Track(capture, tracks[0].joints + tracks[1].joints, times, **joined)]
    return tracks


def _arrays(combine: Callable[..., Floats], *tracks: Track) -> dict[str, Any]:
    return {name: combine(*(getattr(t, name) for t in tracks)) for name in ("confidence", "pixels", "positions")}
