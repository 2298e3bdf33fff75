"""Finds the swings of one angle: out from rest and back."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rehabscope.motion import Floats
from rehabscope.series import turning_points

_EDGE = 0.1  # of the excursion: a phase covers at least the 80% between these
_AT_REST = 0.07  # of the phase's peak speed. Motion capture uses 2%; video jitters more
_ARRIVED = 0.7  # of the usual excursion, which a swing must reach to count when its return is not seen
_WHOLE = 0.8
_SHARE_OF_USUAL = 0.4  # a swing smaller than this share of the usual one is a wobble
_SHARE_OF_CROSSING = 0.45  # the same from side to side: just under the half that returns only to rest
_OFF_CENTRE = 0.35  # `_EDGE` for a side: people rest up to this share of it away from the middle


@dataclass(frozen=True)
class Swing:
    """Frames at which the way out and the way back start and stop."""

    out: tuple[int, int]
    back: tuple[int, int] | None  # None when the recording ends first
    peak: int
    whole: bool

    @property
    def start(self) -> int:
        return self.out[0]

    @property
    def end(self) -> int:
        return (self.back or self.out)[1]

    def later(self, frames: int) -> Swing:
        back = self.back and (self.back[0] + frames, self.back[1] + frames)
        return Swing((self.out[0] + frames, self.out[1] + frames), back, self.peak + frames, self.whole)


def usual_excursion(stretches: list[Floats], least: float) -> float:
    """The size of the swings that make up half of all the travel, so that wobbles do not set it.

    Of four swings or more, the first and last are left out: picking up a weight can dwarf a weak arm's repetitions.
    """
    sizes = np.concatenate([[], *(np.abs(np.diff(y[turning_points(y, least)])) for y in stretches)])
    sizes = np.sort(sizes[2:-2] if len(sizes) >= 8 else sizes)
    return float(sizes[np.searchsorted(np.cumsum(sizes), sizes.sum() / 2)]) if sizes.size else 0.0


def swings(y: Floats, least: float, usual: float) -> list[Swing]:
    """Each rise and fall of `y` by at least `least`."""
    turns = turning_points(y, max(least, _SHARE_OF_USUAL * usual))
    if turns and y[turns[0]] > y[turns[1]]:  # it starts on the way out, or already on the way back
        low = int(np.argmin(y[: turns[0] + 1]))
        arriving = y[turns[0]] - y[low] >= _EDGE * usual and y[turns[0]] - y[turns[1]] >= _ARRIVED * usual
        turns = [low, *turns] if arriving else turns[1:]
    turns, found = _without_hesitations(y, turns), []
    for place in range(1, len(turns), 2):
        low, peak = turns[place - 1], turns[place]
        out, rise = _phase(y, low, peak), y[peak] - y[low]
        if place + 1 == len(turns):
            if rise >= _ARRIVED * usual:
                last = peak + int(np.argmin(y[peak:]))
                begun = _phase(y, peak, last) if y[peak] - y[last] >= least else None  # the way back
                found.append(Swing(out, begun, peak if begun else out[1], whole=False))
            continue
        back, fall = _phase(y, peak, turns[place + 1]), y[peak] - y[turns[place + 1]]
        # The first and last are whole only if they come about as far towards that end as on their other side.
        clipped = (place == 1 and rise < _WHOLE * fall) or (place + 2 == len(turns) and fall < _WHOLE * rise)
        found.append(Swing(out, back, peak, whole=not clipped))
    return found


def both_ways(y: Floats, least: float, usual: float) -> list[Swing]:
    """Swings to one side of rest and then to the other, each pair taken as one. `least` is from side to side."""
    turns = turning_points(y, max(least, _SHARE_OF_CROSSING * usual))
    if not turns:
        return []
    sizes, middles = np.abs(np.diff(y[turns])), (y[turns[1:]] + y[turns[:-1]]) / 2
    rest = float(np.median(middles[sizes >= _WHOLE * min(usual, float(sizes.max()))]))
    for end in (0, -1):  # standing at rest before and after is no side
        if len(turns) > 1 and abs(y[turns[end]] - rest) < _SHARE_OF_CROSSING * usual / 2:
            del turns[end]
    crossings = [_crossing(y, *pair, rest) for pair in pairwise(turns)]
    edges = [_crossing(y, turns[0], 0, rest), *crossings, _crossing(y, turns[-1], len(y) - 1, rest)]
    whole = [_came_back(y, turns[end], edges[end], rest) for end in (0, -1)]
    pairs = []
    for place in range(int(len(turns) % 2 and not whole[0]), len(turns) - 1, 2):  # an odd side is left over
        (first, second), (start, halfway, end) = turns[place : place + 2], edges[place : place + 3]
        seen = (place > 0 or whole[0]) and (place + 2 < len(turns) or whole[1])
        start, end = _phase(y, start, first, _OFF_CENTRE)[0], _phase(y, second, end, _OFF_CENTRE)[1]
        pairs.append(Swing((start, halfway), (halfway, end), first, seen))
    return pairs


def _came_back(y: Floats, turn: int, edge: int, rest: float) -> bool:
    """Whether the first or last side is seen from its beginning or to its end: near the middle, or standing still."""
    way = np.abs(np.diff(y[min(turn, edge) : max(turn, edge) + 1]))
    share = abs(y[turn] - y[edge]) / max(abs(y[turn] - rest), 1e-9)
    return bool(share > _SHARE_OF_CROSSING or (share > 2 * _EDGE and way[-1 if edge > turn else 0] < _EDGE * way.max()))


def _crossing(y: Floats, turn: int, towards: int, rest: float) -> int:
    """The frame at which `y`, leaving a turning point, comes to rest's level, or else nearest to it."""
    frames = np.arange(turn, towards + 1) if towards > turn else np.arange(turn, towards - 1, -1)
    beyond = (y[frames] - rest) * np.sign(y[turn] - rest)
    return int(frames[np.argmin(beyond.clip(0))])


def _without_hesitations(y: Floats, turns: list[int]) -> list[int]:
    """Join two peaks when the dip between them goes less than halfway back to rest. `turns` starts with a low."""
    kept = turns[:2]
    for place in range(2, len(turns), 2):
        dip, *peak = turns[place : place + 2]
        rest = y[[kept[-2], *turns[place + 2 : place + 3]]].max()
        if peak and y[dip] > (rest + min(y[kept[-1]], y[peak[0]])) / 2:
            kept[-1] = max(kept[-1], peak[0], key=y.item)
        else:
            kept += [dip, *peak]
    return kept


def _phase(y: Floats, start: int, end: int, edge: float = _EDGE) -> tuple[int, int]:
    """The part of a stretch between turning points in which there is movement."""
    if y[end] == y[start]:
        return start, end
    way = (y[start : end + 1] - y[start]) / (y[end] - y[start])
    last = int(np.argmax(way >= 1 - edge))
    first = int(np.flatnonzero(way[:last] <= edge)[-1])
    steps = np.diff(way)
    resting = np.flatnonzero(steps < _AT_REST * steps[first:last].max())
    before, after = resting[resting < first], resting[resting >= last]
    return start + (int(before[-1]) + 1 if before.size else 0), start + int(after[0]) if after.size else end
