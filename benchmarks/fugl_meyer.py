"""The Fugl-Meyer criteria on simulator videos through real pose, and on real people's raises."""

import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from fma_scripts import Clip, filmed
from references import unpacked
from rehabscope.assessor import named
from rehabscope.v1 import AssessOptions, Finding, RecordingOptions
from rehabscope_fma.criteria import Criteria
from rehabscope_lab import cohort
from rehabscope_lab.fitting import ask
from rehabscope_lab.listing import Wants
from rehabscope_local import Suite

UNSEEN_PEOPLE = range(100, 106)  # the rules were written with people 0 to 5, 200 and 201 in view
suite = Suite()


def visits(clips: Sequence[Clip]) -> Iterator[list[Clip]]:
    """Each has a clip of each arm for every movement, as a patient's would."""
    unaffected = {clip.movement: clip for clip in clips if clip.script == "unaffected"}
    waiting = [clip for clip in clips if clip.script != "unaffected"]
    while waiting:
        own = list({clip.movement: clip for clip in waiting}.values())
        waiting = [clip for clip in waiting if clip not in own]
        yield [*own, *(unaffected[clip.movement] for clip in own)]


def answers(visit: Sequence[Clip]) -> Iterator[tuple[Clip, int, Finding]]:
    """Each scripted score of the affected arm, and the finding for it."""
    inputs = [named(clip.path, RecordingOptions()) for clip in visit]
    findings = suite.assess_visit(inputs, AssessOptions(affected_side=visit[0].side), None).findings
    for clip in (clip for clip in visit if clip.script != "unaffected"):
        for item, score in clip.scores.items():
            yield clip, score, next(f for f in findings if (f.side, f.item) == (clip.side, item))


def simulated(people: Sequence[int]) -> None:
    counts = defaultdict[str, Counter[str]](Counter)
    for person in people:
        with tempfile.TemporaryDirectory() as folder:
            for visit in visits(list(filmed(person, Path(folder)))):
                for _, score, finding in answers(visit):
                    given = finding.value if finding.HasField("value") else None
                    outcome = (
                        "Not scored"
                        if given is None
                        else "Same"
                        if given == score
                        else "Higher"
                        if given > score
                        else "Lower"
                    )
                    counts[finding.item][outcome] += 1
    outcomes = ("Same", "Higher", "Lower", "Not scored")
    print(f"| Item | Scripted scores | {' | '.join(outcomes)} |\n" + "|---" * 6 + "|")
    for item, own in [
        *sorted(counts.items(), key=lambda each: int(each[0])),
        ("All", sum(counts.values(), Counter[str]())),
    ]:
        print(f"| {item} | {own.total()} | {' | '.join(f'{own[outcome] / own.total():.0%}' for outcome in outcomes)} |")


def real() -> None:
    raises = {"shoulder_flexion": ("13", "16"), "shoulder_abduction": ("15",)}
    wants = Wants(
        (), lambda entry, _: entry if entry.options.exercise in raises and entry.options.side != "both" else None, ""
    )
    counts = defaultdict[tuple[str, ...], Counter[float | None]](Counter)
    for name in ("irds", "uiprmd"):
        measured = cohort.load(f"{name}:{unpacked(name)}", wants=wants, suite=suite)
        for sample, original in zip(measured.samples, measured.originals, strict=True):
            for finding in (f for f in ask(Criteria(), [sample.performance]) if f.item):
                key = name, measured.groups[sample.person], original.entry.classes["correctness"], finding.item
                counts[key][finding.value if finding.HasField("value") else None] += 1
    print("\n| Data | People | Rated | Item | Repetitions | 2 | 1 | 0 | Not scored |\n" + "|---" * 9 + "|")
    for row, own in sorted(counts.items()):
        shares = " | ".join(f"{own[score] / own.total():.0%}" for score in (2, 1, 0, None))
        print(f"| {' | '.join(row)} | {own.total()} | {shares} |")


if __name__ == "__main__":
    simulated(list(map(int, sys.argv[1:])) or UNSEEN_PEOPLE)
    real()
