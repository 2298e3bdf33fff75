"""Decides which left and right movements can fairly be compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rehabscope.angles import joint_of, sides_of
from rehabscope.exercises import typical, whole_repetitions
from rehabscope.joints import SIDES, opposite
from rehabscope.plugin import Performance
from rehabscope.v1 import Abstention, Exercise, Set
from rehabscope_anomaly.verdicts import Unjudged

_LEGS = ("hip", "knee")
# Where nobody said that both sides were exercised, a side that does less than this share of the
# other's range or repetitions may be an arm at rest that sways along.
_RESTING_RANGE, _RESTING_COUNT = 0.35, 0.5


@dataclass(frozen=True, eq=False)
class Pair:
    """One set that shows both sides, or a set for each side."""

    left: Performance
    right: Performance

    def of(self, side: str) -> Performance:
        return self.left if side == "left" else self.right

    @property
    def exercise(self) -> Exercise:
        return self.left.set.exercise

    @property
    def together(self) -> bool:
        return self.left is self.right

    @property
    def square_on(self) -> bool:
        """Whether the sensor sees both sides alike."""
        return self.left.set.view == "front" or self.left.kinematics.body.capture.depth_measured

    @property
    def limb(self) -> str:
        return limb_of(self.exercise)


def limb_of(exercise: Exercise) -> str:
    return "leg" if joint_of(exercise.angles[0]) in _LEGS else "hand" if exercise.needs_hands else "arm"


def pair_up(performances: Sequence[Performance]) -> Iterator[Pair | Unjudged]:
    """Exercises of the trunk have no sides, and are passed over."""
    sided = [p for p in performances if sides_of(p.set.exercise.angles[0]) == SIDES]
    single = [p for p in sided if p.set.side in SIDES]
    for performance in sided:
        if performance.set.side not in SIDES:
            yield _checked(Pair(performance, performance))
        elif performance in single:
            single.remove(performance)
            if twin := next((other for other in single if _alike(performance, other)), None):
                single.remove(twin)
                yield _checked(Pair(*sorted((performance, twin), key=lambda p: p.set.side)))
            else:
                yield one_side_only(performance)


def one_side_only(performance: Performance) -> Unjudged:
    limb, side = limb_of(performance.set.exercise), performance.set.side
    why = f"Only the {side} {limb} was exercised, so the sides were not compared."
    advice = f"Add a recording of the {opposite(side)} {limb}, filmed in the same way."
    return Unjudged(performance, why, Abstention(reason="one_side_only", advice=advice))


def resting_question(performance: Performance, side: str) -> Unjudged:
    why = f"The {side} {limb_of(performance.set.exercise)} hardly moved. Was it resting, or was it meant to move too?"
    advice = f"Assess again with --side {opposite(side)} if it was resting, or --side both if not."
    return Unjudged(performance, why, Abstention(reason="side_not_given", advice=advice))


def _alike(one: Performance, other: Performance) -> bool:
    def circumstances(p: Performance) -> tuple[object, ...]:
        return p.set.exercise.id, p.set.view, p.recording.conditions, p.recording.capture.source

    return one.set.side != other.set.side and circumstances(one) == circumstances(other)


def _checked(pair: Pair) -> Pair | Unjudged:
    limb, first = pair.limb, pair.left.set
    from_the_front = f"Film from the front, with both {limb}s in view throughout."
    counts = {side: len(whole_repetitions(pair.of(side).set, side)) for side in SIDES}
    if not any(counts.values()):
        reason, why, advice = "no_repetitions", "No whole repetition was found.", pair.exercise.filming
    elif pair.together and first.view in ("side", "back"):
        where = "the side, which hides the far one" if first.view == "side" else "behind"
        reason, why, advice = "unsupported_view", f"The {limb}s cannot be compared from {where}.", from_the_front
    elif any(helped(pair.of(side), side) for side in SIDES):
        reason, why = "helped", "One hand seems to have helped the other, so neither arm was seen on its own."
        advice = "Film again with the hands apart."
    elif resting := resting_side(first):
        return resting_question(pair.left, resting)
    elif not pair.together and not all(counts.values()):
        side = min(counts, key=counts.__getitem__)
        reason, why = "no_repetitions", f"No whole repetition was found in the recording of the {side} {limb}."
        advice = "Check that its side was given rightly, and whether the video is a mirror image (--mirrored)."
    else:
        return pair
    return Unjudged(pair.left, why, Abstention(reason=reason, advice=advice))


def helped(performance: Performance, side: str) -> bool:
    repetitions = whole_repetitions(performance.set, side)
    return 2 * sum(repetition.helped for repetition in repetitions) > len(repetitions)


def resting_side(exercise_set: Set) -> str:
    """Where nobody said which side was exercised, the one that may have been at rest."""
    counts = {side: len(whole_repetitions(exercise_set, side)) for side in SIDES}
    if exercise_set.side or not any(counts.values()):
        return ""
    ranges = {side: typical(exercise_set, side, "range_of_motion", exercise_set.exercise.angles[0]) for side in SIDES}
    for side in SIDES:
        own, other = ranges[side], ranges[opposite(side)]
        small = own is not None and other is not None and own.value < _RESTING_RANGE * other.value
        if side in exercise_set.still_sides or small or 0 < counts[side] < _RESTING_COUNT * counts[opposite(side)]:
            return side
    return ""
