"""A data set, measured: `load("kimore:DIR").samples` is what a trainer is given."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rehabscope.errors import BadRequest, RehabscopeError
from rehabscope.services import OnProgress, ignore, share_of
from rehabscope.training import Sample
from rehabscope.v1 import Progress
from rehabscope_gateway.checks import check_recording
from rehabscope_lab.augmentation import Copies, Original, check_names
from rehabscope_lab.cache import TrackCache, content_digest
from rehabscope_lab.importers import joined, read_listing
from rehabscope_lab.listing import ANY_EXERCISE, HEALTHY, SCORES, Entry, Wants
from rehabscope_lab.measuring import Measurer
from rehabscope_local import Suite


@dataclass(frozen=True, eq=False)
class Cohort:
    samples: list[Sample]
    originals: list[Original]  # one for each sample
    scale: tuple[float, float]
    credit: str
    groups: dict[str, str]  # by person. Groups and ages are for reporting, and never reach a trainer.
    ages: dict[str, float]
    left_out: dict[str, str]  # the reason, by place

    @property
    def people(self) -> list[str]:
        return sorted({sample.person for sample in self.samples})

    @property
    def patients(self) -> set[str]:
        return {person for person in self.people if self.groups.get(person, HEALTHY) != HEALTHY}

    @property
    def exercises(self) -> list[str]:
        return sorted({sample.performance.set.exercise.id for sample in self.samples})

    @property
    def digest(self) -> str:
        """Of the recordings' contents, people, exercises, sides and labels, wherever the files lie."""
        rows = [
            (o.digest, s.person, s.performance.set.exercise.id, s.performance.set.side, repr(labels))
            for o, s in zip(self.originals, self.samples, strict=True)
            for labels in [(s.label, s.parts, o.entry.classes, self.groups.get(s.person))]
        ]
        return hashlib.sha256(repr((sorted(rows), self.scale)).encode()).hexdigest()[:16]

    def with_copies(self, names: Sequence[str]) -> Cohort:
        """The cohort with these augmentations in each sample. A copy is made on first use, and once a process."""
        check_names(names)
        pairs = zip(self.samples, self.originals, strict=True)
        return replace(self, samples=[replace(sample, copies=Copies(original, names)) for sample, original in pairs])


def load(
    *specs: str,
    wants: Wants = SCORES,
    exercises: Sequence[str] = (),
    copies: Sequence[str] = (),
    scale: tuple[float, float] | None = None,
    least_people: int = 1,
    suite: Suite | None = None,
    cache: Path | None = None,
    on_progress: OnProgress = ignore,
) -> Cohort:
    """Measure the recordings that a task wants. Whatever a listing has wrong is refused before any is opened."""
    check_names(copies)
    listings = [read_listing(spec, scale, wants) for spec in specs]
    if wants is SCORES and len({listing.scale for listing in listings}) > 1:
        raise BadRequest("The data sets' scores are on different scales. Give one --dataset.")
    listing, measurer = joined(listings), Measurer(suite or Suite(), TrackCache(cache))
    by_exercise, known = defaultdict(list), {exercise.id for exercise in measurer.catalogue.exercises}
    listing = replace(listing, catalogue=known)
    for listed in listing.entries:
        # A public data set may hold movements that are not in the catalogue. In a manifest that is a mistake.
        if (entry := wants.takes(listed, listing)) and (entry.options.exercise in known or listing.mendable):
            exercise = _exercise_of(entry, measurer)
            by_exercise[listed.options.exercise if exercise == ANY_EXERCISE.id else exercise].append(entry)
    if not by_exercise:
        raise BadRequest(wants.lack)
    if unknown := [name for name in exercises if name not in by_exercise]:
        raise BadRequest(
            f"The data set has no usable recording of {unknown[0]!r}. Give --exercise one of: "
            f"{', '.join(sorted(by_exercise))}."
        )
    chosen = {name: entries for name, entries in sorted(by_exercise.items()) if not exercises or name in exercises}
    _check_people(chosen, least_people)
    entries = [entry for group in chosen.values() for entry in group]
    digests, taken = _digests(entries, listing.mendable), {entry.place for entry in entries}

    samples, originals, left_out = [], [], {place: why for place, why in listing.left_out.items() if place not in taken}
    for number, entry in enumerate(entries, 1):
        report = share_of(on_progress, number, len(entries))
        try:
            performance = measurer.perform(entry, on_progress=_as_stage(report))
        except RehabscopeError as error:
            if not error.about_input:
                raise
            if listing.mendable:
                raise type(error)(f"{entry.place}: {error}") from error
            left_out[entry.place] = str(error)
        else:
            label = math.nan if entry.label is None else entry.label
            samples.append(
                Sample(
                    entry.person,
                    performance,
                    label,
                    entry.parts,
                    visit=entry.visit or f"alone {number}",
                    category=entry.category,
                )
            )
            originals.append(Original(entry, performance, digests[entry], measurer))
    measured = {original.entry for original in originals}
    _check_people({name: [e for e in group if e in measured] for name, group in chosen.items()}, least_people)
    groups, ages = dict(listing.groups), dict(listing.ages)
    return Cohort(samples, originals, listing.scale, listing.credit, groups, ages, left_out).with_copies(copies)


def _as_stage(report: OnProgress) -> OnProgress:
    return lambda progress: report(Progress(stage="Measuring the recordings", fraction=progress.fraction))


def _exercise_of(entry: Entry, measurer: Measurer) -> str:
    try:
        if not (exercise := check_recording(entry.options, measurer.catalogue)):
            raise BadRequest("No exercise is named. Give --exercise one of those that `rehabscope exercises` lists.")
        return exercise.id
    except BadRequest as error:  # a manifest has columns where `assess` has options
        words = str(error).replace("Give --exercise", "Write").replace("Leave out --side", "Leave 'side' empty")
        raise BadRequest(f"{entry.place}: {words}") from None


def _check_people(by_exercise: Mapping[str, Sequence[Entry]], least: int) -> None:
    for exercise, entries in by_exercise.items():
        if (count := len({entry.person for entry in entries})) < least:
            place = f"{entries[0].place}: " if entries else ""
            raise BadRequest(
                f"{place}The exercise {exercise} has usable recordings of {count} "
                f"{'person' if count == 1 else 'people'}, and {least} are needed. "
                "Add people, lower --folds, or name the other exercises with --exercise."
            )


def _digests(entries: Sequence[Entry], mendable: bool) -> dict[Entry, str]:
    """One recording under two people's names would lie on both sides of a split."""
    digests, first = {}, dict[tuple[str, int], Entry]()
    for entry in entries:
        try:
            digests[entry] = content_digest(entry.path)
        except RehabscopeError as error:
            raise type(error)(f"{entry.place}: {error}") from None
        twin = first.setdefault((digests[entry], entry.options.person), entry)
        if mendable and twin.person != entry.person:
            raise BadRequest(
                f"{entry.place}: {twin.place} gives the same recording to another person. Correct or remove one."
            )
    return digests
