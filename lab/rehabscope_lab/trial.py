"""Folds in which a model is asked about each held-out visit as a whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rehabscope.errors import BadRequest
from rehabscope.plugin import Performance
from rehabscope.services import OnProgress, ignore
from rehabscope.training import Run, Sample
from rehabscope.v1 import Finding
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.fitting import ask, fitted, make_copies
from rehabscope_lab.folds import run_folds
from rehabscope_lab.plan import Plan
from rehabscope_lab.recipe import Recipe
from rehabscope_lab.results import grouped
from rehabscope_lab.splits import Fold


@dataclass(frozen=True)
class Heard:
    """What a model said of one held-out visit."""

    view: str
    fold: Fold
    places: Sequence[int]  # among the cohort's samples, in the order of the visit's recordings
    findings: Sequence[Finding]

    def of(self, place: int) -> list[Finding]:
        return [finding for finding in self.findings if finding.recording == self.places.index(place) + 1]


@dataclass(frozen=True, eq=False)
class _Trial:
    recipe: Recipe
    scale: tuple[float, float]
    teaching: Mapping[int, Sample]  # by place
    visits: Sequence[tuple[str, str]]  # of each sample
    shown: Sequence[Mapping[str, Performance | None]]  # each sample, by view

    def run(self, fold: Fold, on_progress: OnProgress = ignore) -> list[Heard]:
        held_out, heard = set(fold.test), []
        training = [sample for place, sample in self.teaching.items() if place not in held_out]
        with fitted(
            self.recipe,
            training,
            Run(self.scale, fold.seed, self.recipe.device, on_progress, target=self.recipe.target),
        ) as model:
            for visit in grouped(fold.test, self.visits.__getitem__).values():
                for view in dict.fromkeys(view for place in visit for view in self.shown[place]):
                    places = [place for place in visit if view in self.shown[place]]
                    own = enumerate((self.shown[place][view] for place in places), 1)
                    findings = ask(model, [replace(each, recording_number=number) for number, each in own if each])
                    for finding in findings:
                        finding.ClearField("exhibits")
                    heard.append(Heard(view, fold, places, findings))
        return heard


def hear(
    recipe: Recipe,
    cohort: Cohort,
    teaching: Sequence[Sample],
    plan: Plan,
    jobs: int,
    on_progress: OnProgress,
    together: bool = True,
) -> list[Heard]:
    """`teaching` are the samples that may be trained on. Without `together`, each recording is a visit of its own."""
    if plan.shuffled:
        raise BadRequest("Only the labels of a score can be shuffled. Leave out --shuffle-labels.")
    make_copies(teaching, on_progress)
    allowed = set(teaching)
    trial = _Trial(
        recipe,
        cohort.scale,
        {place: replace(s, copies=dict(s.copies)) for place, s in enumerate(cohort.samples) if s in allowed},
        [(s.person, s.visit if together else str(place)) for place, s in enumerate(cohort.samples)],
        [plan.shown(original) for original in cohort.originals],
    )
    return run_folds(trial, plan.split(recipe, cohort.samples, cohort), jobs, on_progress)
