"""What was done, and what was wrong with the filming, in plain words."""

from collections.abc import Iterator

from rehabscope.joints import SIDES
from rehabscope.v1 import Assessment, CaptureProblem, Recording, Set
from rehabscope_gateway.report.wording import counted, length_of_time, listed, title

_VIEWS = {"front": "from the front", "oblique": "at an angle", "side": "from the side", "back": "from behind"}


def exercises(recordings: list[Recording]) -> str:
    names = list(dict.fromkeys(s.exercise.name for recording in recordings for s in recording.sets))
    if names and all(s.exercise.examination for recording in recordings for s in recording.sets):
        return "Examination"
    return counted(len(names), "exercise") if len(names) > 3 else listed(names) or "No exercise"


def visit_facts(assessment: Assessment) -> Iterator[tuple[str, str]]:
    if assessment.patient:
        yield "Patient", assessment.patient
    filmed = sorted(r.recorded_at.ToDatetime() for r in assessment.recordings if r.HasField("recorded_at"))
    if filmed:
        yield "Filmed", f"{filmed[0].day} {filmed[0]:%B %Y}"
    if assessment.affected_side:
        yield "Affected side, as given", title(assessment.affected_side)


def recording_facts(recording: Recording) -> Iterator[tuple[str, str]]:
    capture, conditions = recording.capture, recording.conditions
    facts = {
        "File": recording.name,
        "Filmed": f"{recording.recorded_at.ToDatetime():%Y-%m-%d %H:%M} UTC" * recording.HasField("recorded_at"),
        "Person": f"{recording.person} of the {recording.people} in view" * (recording.people > 1),
        "Posture": title(conditions.posture),
        "Load": conditions.load,
        "Help": conditions.help,
        "Joints from": capture.source + ", with measured depth" * capture.depth_measured,
        "Sampled": f"{recording.sample_rate_hz:.0f} times a second" * (recording.sample_rate_hz > 0),
    }
    return ((name, fact) for name, fact in facts.items() if fact)


def circumstances(exercise_set: Set) -> str:
    sides = {"both": "both sides", "alternating": "sides in turn", **{side: f"{side} side only" for side in SIDES}}
    view = _VIEWS.get(exercise_set.view)
    length = length_of_time(exercise_set.end_s - exercise_set.start_s)
    return ", ".join(
        filter(
            None,
            (length, sides.get(exercise_set.side), view and f"filmed {view}", "recognised" * exercise_set.recognised),
        )
    )


def done(exercise_set: Set) -> str:
    """The count, and whatever must be known to read it."""
    repetitions = exercise_set.repetitions
    counts = {side: count for side in SIDES if (count := sum(r.side == side for r in repetitions))}
    if not repetitions:
        sentences = ["No repetition was found."]
    elif not counts:
        sentences = [f"{counted(len(repetitions), 'repetition')}."]
    elif counts.get("left") == counts.get("right"):
        where = "" if exercise_set.exercise.two_sided else " on each side"
        sentences = [f"{counted(counts['left'], 'repetition')}{where}."]
    else:
        sentences = [listed(f"{counted(n, 'repetition')} on the {side}" for side, n in counts.items()) + "."]
    if partial := len({r.number for r in repetitions if r.partial}):
        sentences.append(f"Of these, {partial} {'was' if partial == 1 else 'were'} seen only in part.")
    if helped := len({r.number for r in repetitions if r.helped}):
        sentences.append(f"In {helped}, one arm may have helped the other.")
    if len(exercise_set.still_sides) == 1:
        sentences.append(f"The {exercise_set.still_sides[0]} side was in view and did not move.")
    elif exercise_set.still_sides:
        sentences.append("Both sides were in view, and neither moved.")
    return " ".join(sentences)


def limited(assessment: Assessment) -> list[int]:
    """The numbers of the recordings that have problems."""
    return [number for number, recording in enumerate(assessment.recordings, 1) if problems(recording)]


def problems(recording: Recording) -> list[tuple[list[str], str]]:
    """Descriptions, gathered under the advice that they share."""
    found: list[CaptureProblem] = [*recording.capture.problems, *(p for s in recording.sets for p in s.problems)]
    advices = dict.fromkeys(problem.advice for problem in found)
    return [(list(dict.fromkeys(p.description for p in found if p.advice == advice)), advice) for advice in advices]
