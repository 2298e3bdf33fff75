"""The default recogniser: it names the sets of an unlabelled recording, and speaks up about a label that is wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rehabscope.angles import in_words
from rehabscope.motion import Kinematics
from rehabscope.plugin import UNKNOWN, Performance, about
from rehabscope.v1 import Exercise, Finding, Set
from rehabscope_classifiers.described.spans import Run, descriptions, glimpsed, merged, runs_of
from rehabscope_classifiers.ours.model import Classifier

_PLAINLY = 4  # strokes of another exercise, for a label to be doubted


def recognise(classifier: Classifier, sources: Sequence[str], kinematics: Kinematics) -> Iterator[Set]:
    for run in _named(classifier, sources, kinematics, slice(0, len(kinematics.times))):
        yield Set(exercise=Exercise(id=run.name), start_s=kinematics.times[run.start], end_s=kinematics.times[run.end])


def check_label(classifier: Classifier, sources: Sequence[str], performance: Performance) -> Finding:
    own, kinematics = performance.set, performance.kinematics
    runs = _named(classifier, sources, kinematics, kinematics.frames(own.start_s, own.end_s))
    named = [run for run in runs if run.name != UNKNOWN]
    if not named:
        return about(Finding(code="exercise", label=UNKNOWN, evidence="The movement was not recognised."), performance)
    main = max(named, key=lambda run: run.strokes)
    finding = Finding(code="exercise", label=main.name, evidence=f"The movement looks like {in_words(main.name)}.")
    known = {name for each, description in descriptions().items() for name in (each, *description.alike)}
    others = [run for run in named if run.strokes >= _PLAINLY and not _alike(run.name, own.exercise.id)]
    if others and own.exercise.id in known:
        seen = " and ".join(dict.fromkeys(in_words(run.name) for run in others))
        partly = "a part" if any(_alike(run.name, own.exercise.id) for run in named) else "it"
        finding.headline = True
        finding.evidence = (
            f"Check the exercise. It was given as {in_words(own.exercise.id)}, but {partly} looks like {seen}. "
            "If so, the other results do not hold: assess it again without --exercise."
        )
    return about(finding, performance)


def _named(classifier: Classifier, sources: Sequence[str], kinematics: Kinematics, frames: slice) -> list[Run]:
    """The classifier has a say only for the sensor that it was fitted on: on video it names the data set's habits."""
    runs = runs_of(kinematics, frames)
    if kinematics.body.capture.source not in sources:
        return runs
    runs = runs or [Run(UNKNOWN, frames.start, frames.stop - 1, 0)]
    named = [replace(run, name=_classified(classifier, kinematics, run)) for run in runs]
    return [run for run in merged(named, len(kinematics.times)) if run.strokes or run.name != UNKNOWN]


def _classified(classifier: Classifier, kinematics: Kinematics, run: Run) -> str:
    """It must pick one of its classes, so its choice counts only if a stroke bears it out."""
    if run.name != UNKNOWN and run.name not in classifier.classes:
        return run.name
    frames = slice(run.start, run.end + 1)
    chances = classifier.chances(kinematics, frames)
    best = max(chances, key=chances.__getitem__)
    return best if any(_alike(name, best) for name in glimpsed(kinematics, frames)) else UNKNOWN


def _alike(one: str, other: str) -> bool:
    return one == other or any(
        b in descriptions()[a].alike for a, b in ((one, other), (other, one)) if a in descriptions()
    )
