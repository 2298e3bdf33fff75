"""Which limbs of a set are judged, and over which stretches of time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rehabscope.angles import sided, sides_of
from rehabscope.exercises import whole_repetitions
from rehabscope.joints import SIDES, opposite
from rehabscope.plugin import Performance
from rehabscope.series import extent
from rehabscope.v1 import Abstention, Repetition, Set
from rehabscope_anomaly.sides.pairing import helped, limb_of, one_side_only, resting_question, resting_side
from rehabscope_anomaly.verdicts import Unjudged


@dataclass(frozen=True, eq=False)
class Limb:
    performance: Performance
    side: str  # empty for the trunk
    phases: tuple[list[slice], ...]  # for the way out and the way back, the frames of each repetition
    still: bool = False  # then the phases are the other side's

    @property
    def setup(self) -> str:
        return "depth" if self.performance.kinematics.body.capture.depth_measured else self.performance.set.view

    @property
    def together(self) -> bool:
        """With the hands joined, the arms take another path."""
        return helped(self.performance, self.side)

    @property
    def far(self) -> bool:
        """From an angle, the network half guesses the limb beyond the trunk."""
        return self.setup in ("oblique", "side") and self.side == opposite(self.performance.kinematics.near_side())

    @property
    def key(self) -> str:
        """Of the healthy people whom it is like."""
        return key_of(self.performance.set.exercise.id, self.setup, self.together)


def key_of(exercise: str, setup: str, together: bool) -> str:
    return f"{exercise} {setup}{' together' * together}"


def limbs_of(
    performance: Performance, visit: Sequence[Performance] = (), affected: str = ""
) -> Iterator[Limb | Unjudged]:
    own, limb = performance.set, limb_of(performance.set.exercise)
    if own.view and own.view not in own.exercise.views:
        why = f"This exercise cannot be judged from a {own.view} view."
        yield Unjudged(performance, why, Abstention(reason="unsupported_view", advice=own.exercise.filming))
        return
    sides = sides_of(own.exercise.angles[0])
    if resting := resting_side(own):
        yield resting_question(performance, resting)
    elif own.side in SIDES and not _elsewhere(visit, performance, opposite(own.side)):
        yield one_side_only(performance)
    for side in [own.side] if own.side in sides else [side for side in sides if side != resting or not side]:
        still = side in own.still_sides
        phases = _phases(performance, opposite(side) if still else side)
        if still and own.side == side and _plainly_unable(performance, visit, affected):
            phases = ([performance.kinematics.frames(own.start_s, own.end_s)],) * 2
        if any(phases):
            yield Limb(performance, side, phases, still)
        else:
            why = f"No whole repetition was seen{f' of the {side} {limb}' * bool(side)}."
            yield Unjudged(performance, why, Abstention(reason="no_repetitions", advice=own.exercise.filming), side)


def _elsewhere(visit: Sequence[Performance], performance: Performance, side: str) -> list[Set]:
    return [
        other.set
        for other in visit
        if other.set.exercise.id == performance.set.exercise.id and any(r.side == side for r in other.set.repetitions)
    ]


def _plainly_unable(performance: Performance, visit: Sequence[Performance], affected: str) -> bool:
    """A lone recording in which nothing moves is more often the wrong clip, or a mirror image, than a paralysis."""
    side = performance.set.side
    if any(problem.code == "other_side_moves" for problem in performance.set.problems):
        return False
    return affected in (side, "both") or bool(_elsewhere(visit, performance, opposite(side)))


def _phases(performance: Performance, side: str) -> tuple[list[slice], ...]:
    """Of the whole repetitions. Without any, a repetition that came part of the way back lends its longer phase."""
    own, frames = performance.set, performance.kinematics.frames
    phases = [phase for repetition in whole_repetitions(own, side) for phase in repetition.phases] or [
        repetition.phases[_longer(performance, repetition)]
        for repetition in own.repetitions
        if repetition.side == side and len(repetition.phases) == 2
    ]
    return tuple([frames(p.start_s, p.end_s) for p in phases if p.name == name] for name in own.exercise.phases)


def _longer(performance: Performance, repetition: Repetition) -> int:
    """The phase that covers more of the angle."""
    kinematics = performance.kinematics
    angle = kinematics.angles.get(sided(performance.set.exercise.angles[0], repetition.side))
    if angle is None:
        return 0
    out, back = (extent(angle[kinematics.frames(phase.start_s, phase.end_s)]) for phase in repetition.phases)
    return int(back > out)
