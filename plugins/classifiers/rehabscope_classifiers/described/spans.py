"""From strokes to the sets of a recording. One stroke proves nothing, and a wrong name is worse than none."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from itertools import groupby, pairwise

import numpy as np

from rehabscope.angles import HAND_ANGLES
from rehabscope.motion import Kinematics
from rehabscope.plugin import UNKNOWN
from rehabscope_classifiers.described.strokes import LEAST, Stroke, strokes

_SET = 4  # strokes: two repetitions
_BUSY = 0.15  # of the time
_LONGEST_REST_S = 15.0
_PLAIN = 2.0  # times the least stroke of a limb. One that no description fits is a movement that we do not know.
_LIMBS = ("knee", "elevation", "elbow")
# Of two strokes at one moment, that of the earlier part tells the exercise, and within a part the larger.
_PARTS = (("knee",), ("bend", "turn"), ("elevation", "elbow"), ("sway",), HAND_ANGLES)
_FEWEST_FRAMES = 5


@dataclass(frozen=True)
class Description:
    driver: str
    family: str
    bounds: dict[str, list[float]]
    alike: Sequence[str] = ()

    def fits(self, stroke: Stroke) -> bool:
        return stroke.driver == self.driver and all(
            low <= stroke.facts[fact] <= high for fact, (low, high) in self.bounds.items()
        )


@dataclass(frozen=True)
class Run:
    """Strokes of one exercise, one after another. Times are frames."""

    name: str
    start: int
    end: int
    strokes: int


@cache
def descriptions() -> dict[str, Description]:
    listed = tomllib.loads(files(__package__).joinpath("descriptions.toml").read_text(encoding="utf-8"))
    return {name: Description(**fields) for name, fields in listed.items()}


def runs_of(kinematics: Kinematics, frames: slice) -> list[Run]:
    """The sets, and the stretches of repeated movement that is `UNKNOWN`. Each takes its share of the rests."""
    cuts = np.searchsorted(kinematics.times, kinematics.body.capture.cuts_s).clip(frames.start, frames.stop)
    scenes = [slice(*pair) for pair in pairwise(np.unique([frames.start, *cuts, frames.stop]).tolist())]
    named = {
        (s.start, s.stop - 1): _named(list(strokes(kinematics, s)))
        for s in scenes
        if s.stop - s.start >= _FEWEST_FRAMES
    }
    every = [run for own in named.values() for run in own]
    # A single repetition is named only where nothing else happens, and it is not a moment of a long recording.
    alone = len({run.name for run in every}) == 1 and sum(r.end - r.start for r in every) >= _BUSY * (
        frames.stop - frames.start
    )
    rest = round(_LONGEST_REST_S * kinematics.rate_hz)
    sets = {
        edges: [run for run in _joined(own, rest) if run.strokes >= (2 if alone else _SET)]
        for edges, own in named.items()
    }
    return [run for edges, own in sets.items() for run in _widened(own, *edges)]


def glimpsed(kinematics: Kinematics, frames: slice) -> set[str]:
    """Every exercise that some stroke fits."""
    return {name for stroke in strokes(kinematics, frames) for name, own in descriptions().items() if own.fits(stroke)}


def _named(found: Sequence[Stroke]) -> list[Run]:
    """One run for each stroke that tells something new: both arms' strokes of one moment are one."""
    named = []
    for stroke in found:
        name = next((name for name, own in descriptions().items() if own.fits(stroke)), UNKNOWN)
        size = abs(stroke.facts[stroke.driver]) / LEAST[stroke.driver]
        if name != UNKNOWN or (stroke.driver in _LIMBS and size >= _PLAIN):
            named.append(
                (
                    len(_PARTS)
                    if name == UNKNOWN
                    else next(n for n, part in enumerate(_PARTS) if stroke.driver in part),
                    -size,
                    Run(name, stroke.start, stroke.end, 1),
                )
            )
    kept, taken = [], np.zeros(max((stroke.end for stroke in found), default=0), bool)
    for *_, run in sorted(named, key=lambda each: each[:2]):
        if taken[run.start : run.end].mean() < (0.25 if run.name == UNKNOWN else 0.5):
            kept.append(run)
            taken[run.start : run.end] = True
    return sorted(kept, key=lambda run: run.start)


def _joined(runs: list[Run], longest_rest: int) -> list[Run]:
    """Neighbours of one name become one, and swallow the odd strokes that are far outnumbered."""
    while True:
        runs = list(merged(runs, longest_rest))
        weakest_first = sorted(range(len(runs)), key=lambda place: runs[place].strokes)
        hosts = ((place, _host(runs, place, longest_rest)) for place in weakest_first)
        if not (found := next((each for each in hosts if each[1]), None)):
            return runs
        runs[found[0]] = replace(runs[found[0]], name=found[1], strokes=0)


def _host(runs: Sequence[Run], place: int, longest_rest: int) -> str:
    """The name of the set that a few strokes are part of, if any."""
    odd = runs[place]
    beside = [*runs[max(place - 1, 0) : place], *runs[place + 1 : place + 2]]
    beside = [
        run for run in beside if run.name != UNKNOWN and max(run.start - odd.end, odd.start - run.end) <= longest_rest
    ]
    if odd.strokes >= _SET or not beside:
        return ""
    host = max(beside, key=lambda run: run.strokes)
    around = [run.strokes for run in beside if run.name == host.name]
    if odd.name != UNKNOWN and _family(odd.name) == _family(host.name):
        return host.name * (sum(around) >= 3 * odd.strokes)
    return host.name * (len(around) == 2 and sum(around) >= (2 if odd.name == UNKNOWN else 6) * odd.strokes)


def merged(runs: Sequence[Run], longest_rest: int) -> Iterator[Run]:
    rests = np.cumsum([0, *(after.start - before.end > longest_rest for before, after in pairwise(runs))])
    for (name, _), group in groupby(zip(runs, rests, strict=False), lambda each: (each[0].name, each[1])):
        own = [run for run, _ in group]
        yield Run(name, own[0].start, max(run.end for run in own), sum(run.strokes for run in own))


def _widened(runs: Sequence[Run], first: int, last: int) -> list[Run]:
    edges = [first, *((before.end + after.start) // 2 for before, after in pairwise(runs)), last]
    return [replace(run, start=start, end=end) for run, (start, end) in zip(runs, pairwise(edges), strict=False)]


def _family(name: str) -> str:
    return descriptions()[name].family
