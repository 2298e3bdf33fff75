"""A set's typical values, left against right."""

from collections.abc import Iterator
from dataclasses import dataclass

from rehabscope.angles import sides_of
from rehabscope.exercises import typical, whole_repetitions
from rehabscope.v1 import Set
from rehabscope_gateway.report.wording import number, quantity, title


@dataclass(frozen=True)
class _Meaning:
    name: str
    words: str = ""
    decimals: int | None = 0
    group: str = ""  # for a measure of no single angle


_WHOLE, _SMOOTHNESS, _POSTURE = "Pace", "Smoothness", "Posture"  # not "compensation": a squat needs its lean
_MEANINGS = {
    "range_of_motion": _Meaning("Range of motion", "From the least angle to the greatest"),
    "least_angle": _Meaning("Least angle", "0° is straight, or hanging down"),
    "greatest_angle": _Meaning("Greatest angle", "The furthest reached"),
    "peak_speed": _Meaning("Peak speed", "The fastest that the angle changed"),
    "duration": _Meaning("Duration", "One repetition, out and back", 1, _WHOLE),
    "sparc": _Meaning("SPARC", "Spectral arc length; nearer 0 is smoother", 2, _SMOOTHNESS),
    "ldlj": _Meaning("LDLJ", "Log dimensionless jerk; nearer 0 is smoother", 1, _SMOOTHNESS),
    "movement_units": _Meaning("Movement units", "Bursts of speed; one each way is smooth", None, _SMOOTHNESS),
    "trunk_lean": _Meaning("Trunk lean", "How far the trunk tilted from its start", 0, _POSTURE),
    "shoulder_hiking": _Meaning("Shoulder hiking", "Its rise, as a share of shoulder width", 0, _POSTURE),
}


@dataclass(frozen=True)
class Row:
    name: str
    meaning: str
    cells: list[tuple[str, str]]  # for each side: the value, and its error or nothing


def sides(exercise_set: Set) -> tuple[str, ...]:
    return sides_of(exercise_set.exercise.angles[0]) if exercise_set.exercise.angles else ()


def basis(exercise_set: Set, side: str) -> str:
    """What one side's column rests on."""
    own = [repetition for repetition in exercise_set.repetitions if repetition.side == side]
    if side in exercise_set.still_sides:
        return "did not move"
    if not own:
        return "not exercised" if exercise_set.side in ("left", "right") and side != exercise_set.side else "not seen"
    if not (whole := whole_repetitions(exercise_set, side)):
        return "seen only in part"
    helped = sum(repetition.helped for repetition in whole)
    return f"typical of {len(whole)}" + f", {helped} helped" * bool(helped)


def groups(exercise_set: Set) -> dict[str, list[Row]]:
    """Rows under their headings. A measure that neither side has is left out."""
    found: dict[str, list[Row]] = {}
    for code, angle in _measured(exercise_set):
        meaning = _MEANINGS.get(code, _Meaning(title(code), decimals=None))
        values = [typical(exercise_set, side, code, angle) for side in sides(exercise_set)]
        cells = [
            ("–", "")
            if value is None
            else (
                quantity(value.value, value.unit, meaning.decimals),
                f"±{number(value.uncertainty, meaning.decimals)}" * value.HasField("uncertainty"),
            )
            for value in values
        ]
        if any(value is not None for value in values):
            held = ", to be kept near 0°" * (angle in exercise_set.exercise.held_angles)
            group = title(angle) + held or meaning.group or "Other measures"
            found.setdefault(group, []).append(Row(meaning.name, meaning.words, cells))
    return found


def _measured(exercise_set: Set) -> Iterator[tuple[str, str]]:
    present = dict.fromkeys((m.code, m.angle) for r in exercise_set.repetitions for m in r.measures)
    exercise = exercise_set.exercise
    for angle in dict.fromkeys((*exercise.angles, *exercise.held_angles, "", *(angle for _, angle in present))):
        for code in dict.fromkeys((*_MEANINGS, *(code for code, _ in present))):
            if (code, angle) in present:
                yield code, angle
