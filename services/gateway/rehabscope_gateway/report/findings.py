"""Where each finding stands in the report, and how its answer reads. Nothing here knows a model or a code."""

from dataclasses import dataclass

from rehabscope.forms import forms_of
from rehabscope.v1 import Assessment, Better, BodyMap, Exhibit, Finding, Interval
from rehabscope_gateway.report.body_map import MARKS
from rehabscope_gateway.report.wording import listed, number, quantity, title

_BETTER = {Better.BETTER_HIGHER: "higher is better", Better.BETTER_LOWER: "lower is better"}


@dataclass(frozen=True)
class Placed:
    """The findings of one part of the report."""

    cards: list[Finding]  # those that need room
    lists: dict[tuple[str, str], list[tuple[str, Finding]]]  # by title and author: the subjects, and what is said


def placed(assessment: Assessment, recording: int = 0, exercise_set: int = 0) -> Placed:
    """Those of one set, of one recording as a whole, or with no numbers of the visit."""
    own = [f for f in assessment.findings if _home(assessment, f) == (recording, exercise_set)]
    on_a_form = {(f.side, item.id) for f in assessment.findings for each in f.exhibits for item in each.form.items}
    own = [f for f in own if not (f.item and (f.side, f.item) in on_a_form)]
    cards = [f for f in own if f.exhibits or (f.headline and f.HasField("value"))]
    cards.sort(key=lambda finding: (not _has_body_map(finding), not finding.headline))
    alike: dict[tuple[str, ...], list[Finding]] = {}
    for f in own:
        if not (f.exhibits or f.headline):
            alike.setdefault((f.code, author(f), answer(f), scale(f), f.evidence, f.abstention.advice), []).append(f)
    lists: dict[tuple[str, str], list[tuple[str, Finding]]] = {}
    for same in alike.values():
        subjects = title("; ".join(dict.fromkeys(filter(None, map(subject, same)))))
        lists.setdefault((heading(same[0]), author(same[0])), []).append((subjects, same[0]))
    return Placed(cards, lists)


def blank_body_map(assessment: Assessment) -> Exhibit | None:
    """For a report that would have no diagram, since no model marked a joint."""
    return None if forms_of(assessment) or any(map(_has_body_map, assessment.findings)) else Exhibit(body_map=BodyMap())


def heading(finding: Finding) -> str:
    return finding.title or title(finding.code.rpartition(".")[2])


def author(finding: Finding) -> str:
    return finding.model + f", version {finding.model_version}" * bool(finding.model_version)


def subject(finding: Finding) -> str:
    part = f"{finding.side} {finding.joint or 'side' * bool(finding.side and not finding.repetition)}".strip()
    repetition, item = f"repetition {finding.repetition}" * bool(finding.repetition), f"item {finding.item}"
    return ", ".join(filter(None, (part, item * bool(finding.item), repetition, finding.phase)))


def source(assessment: Assessment, finding: Finding) -> str:
    """Which exercise a finding is about, where the visit has more than one."""
    recordings = assessment.recordings
    if not 0 < finding.recording <= len(recordings) or sum(len(r.sets) or 1 for r in recordings) == 1:
        return ""
    sets = recordings[finding.recording - 1].sets
    names = dict.fromkeys(s.exercise.name for place, s in enumerate(sets, 1) if finding.set in (0, place))
    return ", ".join(filter(None, (listed(names), f"recording {finding.recording}" * (len(recordings) > 1))))


def answer(finding: Finding) -> str:
    if finding.HasField("abstention"):
        return "Not assessed"
    value = quantity(finding.value, finding.unit) * finding.HasField("value")
    return ", ".join(filter(None, (title(finding.label), value)))


def mark(finding: Finding) -> str:
    """The diagram's symbol for a label that has one."""
    word = "not assessed" if finding.HasField("abstention") else finding.label
    return word if word in MARKS.values() else ""


def scale(finding: Finding) -> str:
    """What a value must be read against."""
    if not finding.HasField("value"):
        return ""
    parts = (
        f"likely {_span(finding.uncertainty, finding.unit)} (9 times in 10)" * finding.HasField("uncertainty"),
        f"on a scale of {_span(finding.range, finding.unit)}" * finding.HasField("range"),
        _BETTER.get(finding.better, "") * (not finding.label),
    )
    return title(", ".join(filter(None, parts)))


def gauge(finding: Finding) -> tuple[float, float, float] | None:
    """The interval's low end, the value and the high end, in percent of the range."""
    width = finding.range.high - finding.range.low
    if not (finding.HasField("value") and 0 < width < float("inf")):
        return None

    def percent(value: float) -> float:
        return round(min(100, max(0, 100 * (value - finding.range.low) / width)), 1)

    around = finding.uncertainty if finding.HasField("uncertainty") else Interval(low=finding.value, high=finding.value)
    return percent(around.low), percent(finding.value), percent(max(around.low, around.high))


def _span(interval: Interval, unit: str) -> str:
    return f"{number(interval.low)} to {quantity(interval.high, unit)}"


def _has_body_map(finding: Finding) -> bool:
    return any(exhibit.HasField("body_map") for exhibit in finding.exhibits)


def _home(assessment: Assessment, finding: Finding) -> tuple[int, int]:
    """A finding that names a recording or a set that does not exist moves up, and is not lost."""
    if finding.headline or not 0 < finding.recording <= len(assessment.recordings):
        return 0, 0
    return finding.recording, finding.set if finding.set <= len(
        assessment.recordings[finding.recording - 1].sets
    ) else 0
