"""From a measured range to 0, 1 or 2."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import hypot

import numpy as np

from rehabscope.motion import Floats
from rehabscope_fma.clips import Clip, seen
from rehabscope_fma.definitions import threshold


@dataclass(frozen=True)
class Score:
    """Of one attempt."""

    item: str
    value: int
    evidence: str
    close_call: bool = False
    margin: float = 0  # orders attempts with the same score


@dataclass(frozen=True)
class NotScored:
    item: str
    reason: str
    why: str
    advice: str = ""


Result = Score | NotScored


@dataclass(frozen=True)
class Reading:
    reached: float  # more is better
    moved: float
    error: float  # of `reached`, one standard deviation


@dataclass(frozen=True)
class Range:
    """What an item asks for, in the units of its readings."""

    item: str
    full: float  # where there is no other arm to go by
    most: float  # that is asked of anybody, however far the other arm goes
    least_moved: float
    words: Callable[[float], str]  # "reached 71°"
    figure: Callable[[float], str] = "{:.0f}°".format

    def grade(self, reading: Reading, others: Sequence[Reading]) -> Result:
        """`others` are the unaffected arm's attempts."""
        other = max(others, key=lambda each: each.reached, default=None)
        needed, error, evidence = self.full, reading.error, self.words(reading.reached)
        if other and other.reached >= threshold("sound_other_arm") * self.full:
            needed = threshold("share_of_other_arm") * min(other.reached, self.most)
            evidence += f", other arm {self.figure(other.reached)}"
        shortfall, allowed = needed - reading.reached, threshold("errors") * error
        if reading.moved < self.least_moved:
            if shortfall <= allowed:
                why = "The joint was at the end of its way from the start, so the movement was not shown."
                return NotScored(self.item, "no_start_position", why, "Bring the arm to the starting position first.")
            return Score(self.item, 0, f"No movement: {evidence}", reading.moved > 0.7 * self.least_moved, -shortfall)
        close = 0 < shortfall < allowed + error / 2 or reading.moved < 1.3 * self.least_moved
        within = " (full, within the error of measurement)" * (0 < shortfall <= allowed)
        return Score(
            self.item, 1 if shortfall > allowed else 2, evidence[0].upper() + evidence[1:] + within, close, -shortfall
        )

    def grades(
        self, read: Callable[[Clip], list[Reading]], clip: Clip, others: Sequence[Clip], part: str
    ) -> Iterator[Result]:
        """`part` is what must be in view."""
        if not (readings := read(clip)):
            yield unseen(self.item, clip, part)
        yardstick = [reading for other in others for reading in read(other)]
        yield from (self.grade(reading, yardstick) for reading in readings)


def unseen(item: str, clip: Clip, part: str) -> NotScored:
    why = f"The {clip.side} {part} was out of view, hidden or too uncertain."
    return NotScored(item, "joints_not_seen", why, clip.exercise.filming)


def wrong(item: str, clip: Clip, what: str) -> NotScored:
    why = f"The clip seems to show another movement: {what}."
    return NotScored(
        item, "wrong_movement", why, f"If it is the right clip, score it by eye. {clip.exercise.description}"
    )


def stroke(values: Floats, error: float) -> Reading | None:
    """The greatest rise of a value, and where it ends."""
    if not seen(values):
        return None
    known = values[np.isfinite(values)]
    rises = known - np.minimum.accumulate(known)
    return Reading(float(known[np.argmax(rises)]), float(rises.max()), error)


def arc(values: Floats, error: float) -> Reading | None:
    """From one end of a movement to the other."""
    if not seen(values):
        return None
    size = float(np.nanmax(values) - np.nanmin(values))
    return Reading(size, size, hypot(error, error))
