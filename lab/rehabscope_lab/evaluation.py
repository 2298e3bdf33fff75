"""How well a kind of model does on samples that it was not trained on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from rehabscope.cards import Metrics
from rehabscope.errors import BadRequest
from rehabscope.plugin import Performance
from rehabscope.services import OnProgress, ignore
from rehabscope.training import PaperProtocol, Sample
from rehabscope.v1 import Progress
from rehabscope_lab import splits, windows
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.folds import Experiment, Prediction, run_folds
from rehabscope_lab.metrics import grouped, summarise
from rehabscope_lab.recipe import Recipe
from rehabscope_signal.service import SignalService

FORMAT_VERSION = 1
VIEWS = {"recorded": "as recorded", "frontal": "as a frontal 2D projection", "camera": "through a simulated camera"}
_COPY_FOR = {"frontal": "frontal", "camera": "camera:1000000"}  # a draw that no trainer asks for


@dataclass(frozen=True)
class Plan:
    protocol: str = "person"  # or "paper", which brings its own folds
    folds: int = 5
    repeats: int = 1
    seed: int = 0
    views: tuple[str, ...] = ()  # besides "recorded"
    shuffled: bool = False

    def __post_init__(self) -> None:
        if self.protocol not in ("person", "paper"):
            raise BadRequest("The protocol must be person or paper.")
        if self.folds < 2 or self.repeats < 1:
            raise BadRequest("An evaluation needs --folds of at least 2 and --repeats of at least 1.")
        if not set(self.views) <= VIEWS.keys():
            raise BadRequest("The view must be recorded, frontal or camera.")

    def paper(self, recipe: Recipe) -> PaperProtocol | None:
        """The paper's split, if that is the one to follow."""
        if self.protocol != "paper":
            return None
        if not (paper := recipe.trainable.trainer().paper):
            raise BadRequest(f"The model {recipe.trainable.name} follows no paper. Leave out --protocol.")
        return paper

    def least_people(self, recipe: Recipe) -> int:
        return max(paper.folds, 2) if (paper := self.paper(recipe)) else self.folds

    def in_words(self, recipe: Recipe) -> str:
        if paper := self.paper(recipe):
            split = f"PAPER'S PROTOCOL, not split by person: {paper.description.rstrip('.')}"
        else:
            split = f"Split by person into {self.folds} folds"
        times = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return f"{'LABELS SHUFFLED by person. ' if self.shuffled else ''}{split}{times}; seed {self.seed}."


@dataclass(frozen=True, eq=False)
class Evaluation:
    recipe: Recipe
    cohort: Cohort
    plan: Plan
    predictions: list[Prediction]
    metrics: Metrics

    def summary(self) -> dict[str, Any]:
        """What evaluation.json holds. It names no person and no file."""
        by_view = grouped(self.predictions, lambda p: p.view)
        return {
            "format_version": FORMAT_VERSION,
            **subject(self.recipe, self.cohort),
            "data": self.cohort.credit,
            "scale": list(self.cohort.scale),
            "people": len(self.cohort.people),
            "recordings": len(self.cohort.samples),
            "left_out": dict(Counter(self.cohort.left_out.values())),
            "split": self.plan.in_words(self.recipe),
            "plan": asdict(self.plan),
            "abstentions": {
                view: dict(Counter(row.answer.abstention for row in rows if row.answer.abstention))
                for view, rows in by_view.items()
            },
            "metrics": self.metrics,
        }


def subject(recipe: Recipe, cohort: Cohort) -> dict[str, Any]:
    """What an evaluation is of. Its figures hold for a model only if all of this is the same."""
    return {
        "kind": recipe.trainable.name,
        "options": recipe.plain_options,
        "cohort": cohort.digest,
        "kinematics": cohort.samples[0].performance.kinematics.version,
    }


def evaluate(recipe: Recipe, cohort: Cohort, plan: Plan, jobs: int = 1, on_progress: OnProgress = ignore) -> Evaluation:
    paper = plan.paper(recipe)
    if plan.views and set(plan.views) != {"recorded"} and not any(map(_has_depth, cohort.samples)):
        raise BadRequest("Other views are made from a depth sensor's recordings, and there are none. Leave out --view.")
    cohort = cohort.with_copies(recipe.augmentations)
    make_copies(cohort, on_progress)
    seeds = {repeat: plan.seed + repeat - 1 for repeat in range(1, plan.repeats + 1)}
    experiment = _experiment(recipe, cohort, plan, seeds, on_progress)
    folds = [
        splits.Fold(repeat, number, seed, test)
        for repeat, seed in seeds.items()
        for number, test in enumerate(
            splits.as_in_paper(experiment.samples, paper, seed)
            if paper
            else splits.by_person(experiment.samples, cohort.patients, plan.folds, seed),
            1,
        )
    ]
    predictions = run_folds(experiment, folds, jobs, on_progress)
    metrics, patients = Metrics(protocol=plan.protocol, shuffled=plan.shuffled, views={}), cohort.patients
    for view, rows in grouped(predictions, lambda p: p.view).items():
        subsets = {"all": rows, "patients": [row for row in rows if row.person in patients]}
        metrics["views"][view] = {name: summarise(part, plan.seed) for name, part in subsets.items() if part}
    return Evaluation(recipe, cohort, plan, predictions, metrics)


def make_copies(cohort: Cohort, on_progress: OnProgress) -> None:
    """Ahead of the fit, so that the progress shown is true."""
    for done, sample in enumerate(cohort.samples):
        if len(sample.copies):
            on_progress(Progress(stage="Making the copies", fraction=(done + 1) / len(cohort.samples)))


def _has_depth(sample: Sample) -> bool:
    return sample.performance.recording.capture.depth_measured


def _experiment(recipe: Recipe, cohort: Cohort, plan: Plan, seeds: dict[int, int], report: OnProgress) -> Experiment:
    paper, signal = plan.paper(recipe), SignalService()
    window_s = paper.window_s if paper else 0
    views: dict[str, dict[int, Performance | None]] = {v: {} for v in VIEWS if v in ("recorded", *plan.views)}
    samples: list[Sample] = []
    sources: list[int] = []

    def piece(performance: Performance | None, span: tuple[float, float]) -> Performance | None:
        return windows.cut(performance, span, signal) if performance and window_s else performance

    for source, (sample, original) in enumerate(zip(cohort.samples, cohort.originals, strict=True)):
        report(Progress(stage="Preparing the folds", fraction=source / len(cohort.samples)))
        others = {view: original.copy(_COPY_FOR[view]) for view in views if view in _COPY_FOR and _has_depth(sample)}
        for span in windows.spans(sample.performance, window_s) if window_s else [(0.0, 0.0)]:
            if performance := piece(sample.performance, span):
                views["recorded"][len(samples)] = performance
                for view, other in others.items():
                    views[view][len(samples)] = piece(other, span)
                copies = {name: part for name, copy in sample.copies.items() if (part := piece(copy, span))}
                samples.append(replace(sample, performance=performance, copies=copies))
                sources.append(source)

    labels = {}
    for repeat, seed in seeds.items():
        donors: Sequence[int] = (
            splits.label_donors(cohort.samples, seed) if plan.shuffled else range(len(cohort.samples))
        )
        labels[repeat] = [(cohort.samples[donors[s]].label, cohort.samples[donors[s]].parts) for s in sources]
    places = [cohort.originals[source].entry.place for source in sources]
    return Experiment(recipe, cohort.scale, samples, places, views, labels)
