"""Checks on exercises and the words that go with them, and the typical values of a set."""

from collections.abc import Sequence
from statistics import fmean, median

from rehabscope.angles import JOINTS_OF
from rehabscope.errors import BadRequest
from rehabscope.joints import SIDES
from rehabscope.v1 import Exercise, Measure, Repetition, Set

VIEWS = ("front", "oblique", "side", "back")


def check_word(what: str, word: str, allowed: Sequence[str]) -> None:
    """An empty word means "not given", and passes."""
    if word and word not in allowed:
        raise BadRequest(f"The {what} must be {', '.join(allowed[:-1])} or {allowed[-1]}.")


def check_side(exercise: Exercise, side: str) -> None:
    check_word("side", side, ("both", *SIDES, "alternating"))
    if exercise.two_sided and side not in ("", "both"):
        raise BadRequest(f"The exercise {exercise.id} is done with both sides at once. Leave out --side.")


def check_exercise(exercise: Exercise) -> None:
    faults = {
        "an id and a name": not (exercise.id and exercise.name),
        f"angles from {', '.join(JOINTS_OF)}": not exercise.angles
        or not {*exercise.angles, *exercise.held_angles} <= JOINTS_OF.keys(),
        "a direction": not exercise.direction,
        "a least excursion above 0": not exercise.least_excursion_deg > 0,
        "two phases": len(exercise.phases) != 2,
        f"views from {', '.join(VIEWS)}": not exercise.views or not set(exercise.views) <= set(VIEWS),
        "a sampling rate above 0": not exercise.sample_rate_hz > 0,
    }
    if needs := [need for need, broken in faults.items() if broken]:
        raise BadRequest(f"The exercise {exercise.id!r} needs {'; '.join(needs)}.")


def whole_repetitions(exercise_set: Set, side: str) -> list[Repetition]:
    return [r for r in exercise_set.repetitions if r.side == side and not r.partial]


def typical(exercise_set: Set, side: str, code: str, angle: str = "") -> Measure | None:
    """The mean of the middle half of a measure over one side's whole repetitions; None unless half have it."""
    whole = whole_repetitions(exercise_set, side)
    found = [m for repetition in whole for m in repetition.measures if (m.code, m.angle) == (code, angle)]
    if not found or 2 * len(found) < len(whole):
        return None
    spreads = [measure.uncertainty for measure in found if measure.HasField("uncertainty")]
    value, uncertainty = _middle_mean([measure.value for measure in found]), median(spreads) if spreads else None
    return Measure(code=code, angle=angle, value=value, unit=found[0].unit, uncertainty=uncertainty)


def _middle_mean(values: list[float]) -> float:
    """It ignores a stray repetition as the median does, and moves less with the noise of the others."""
    outer = (len(values) + 1) // 4
    return fmean(sorted(values)[outer : len(values) - outer])
