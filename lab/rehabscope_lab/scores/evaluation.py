"""How well a model that estimates a score does on samples that it was not trained on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from rehabscope.cards import Estimate, Metrics, Scores
from rehabscope.formats.tables import write_table
from rehabscope.plugin import Performance
from rehabscope.services import OnProgress
from rehabscope.training import Sample
from rehabscope.v1 import Progress
from rehabscope_lab import splits
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.fitting import make_copies
from rehabscope_lab.folds import run_folds
from rehabscope_lab.plan import VIEWS, Plan
from rehabscope_lab.recipe import Recipe
from rehabscope_lab.results import Evaluation, Sheet, grouped
from rehabscope_lab.scores import windows
from rehabscope_lab.scores.experiment import Experiment, Prediction
from rehabscope_lab.scores.metrics import summarise
from rehabscope_lab.scores.plots import plot_errors, plot_predictions
from rehabscope_signal.service import SignalService

_COLUMNS = (
    *("protocol", "view", "repeat", "fold", "person", "group", "exercise", "recording", "start_s"),
    *("label", "value", "low", "high", "baseline", "abstention"),
)


@dataclass(frozen=True, eq=False)
class ScoreEvaluation(Evaluation):
    predictions: list[Prediction]
    metrics: Metrics

    def figures(self) -> dict[str, Any]:
        abstentions = {
            view: dict(Counter(row.answer.abstention for row in rows if row.answer.abstention))
            for view, rows in grouped(self.predictions, lambda p: p.view).items()
        }
        return {"scale": list(self.cohort.scale), "abstentions": abstentions, "metrics": self.metrics}

    def sheets(self) -> Iterator[Sheet]:
        yield Sheet(note="Under each figure is its 95% interval. Baseline is the MAD of the training median.")
        columns = ("Exercise", "MAD", "Baseline", "RMSE", "MAPE %", "Spearman", "Covered", "Abstained")
        decimals = 1 if self.cohort.scale[1] - self.cohort.scale[0] > 10 else 3
        abstentions = self.figures()["abstentions"]
        for view, subsets in self.metrics["views"].items():
            for subset, results in subsets.items():
                title = f"{'Everyone' if subset == 'all' else 'Patients alone'}, {VIEWS[view]}{self.marks}"
                named = [*results["exercises"].items(), *[("mean", results["mean"])] * (len(results["exercises"]) > 1)]
                yield Sheet(title, columns, [row for name, own in named for row in _rows(name, own, decimals)])
            if reasons := ", ".join(f"{reason} ({count})" for reason, count in abstentions[view].items()):
                yield Sheet(note=f"Abstentions, which the figures leave out: {reasons}")

    def write_details(self, folder: Path) -> None:
        protocol = self.plan.protocol + (", labels shuffled" if self.plan.shuffled else "")
        rows = [
            {**asdict(row), **asdict(row.answer), "protocol": protocol, "group": self.cohort.groups.get(row.person)}
            for row in self.predictions
        ]
        write_table(folder / "predictions.csv", _COLUMNS, rows)
        plot_predictions(self, self.metrics, self.predictions, folder / "predictions.png")
        plot_errors(self, self.metrics, folder / "errors.png")


def evaluate(recipe: Recipe, cohort: Cohort, plan: Plan, jobs: int, on_progress: OnProgress) -> ScoreEvaluation:
    make_copies(cohort.samples, on_progress)
    experiment = _experiment(recipe, cohort, plan, on_progress)
    predictions = run_folds(experiment, plan.split(recipe, experiment.samples, cohort), jobs, on_progress)
    metrics, patients = Metrics(protocol=plan.protocol, shuffled=plan.shuffled, views={}), cohort.patients
    for view, rows in grouped(predictions, lambda p: p.view).items():
        subsets = {"all": rows, "patients": [row for row in rows if row.person in patients]}
        metrics["views"][view] = {name: summarise(part, plan.seed) for name, part in subsets.items() if part}
    return ScoreEvaluation(recipe, cohort, plan, predictions, metrics)


def _experiment(recipe: Recipe, cohort: Cohort, plan: Plan, report: OnProgress) -> Experiment:
    paper, signal = plan.paper(recipe), SignalService()
    window_s = paper.window_s if paper else 0
    views: dict[str, dict[int, Performance | None]] = {v: {} for v in VIEWS if v in ("recorded", *plan.views)}
    samples: list[Sample] = []
    sources: list[int] = []

    def piece(performance: Performance | None, span: tuple[float, float]) -> Performance | None:
        return windows.cut(performance, span, signal) if performance and window_s else performance

    for source, (sample, original) in enumerate(zip(cohort.samples, cohort.originals, strict=True)):
        report(Progress(stage="Preparing the folds", fraction=source / len(cohort.samples)))
        others = {view: other for view, other in plan.shown(original).items() if view != "recorded"}
        for span in windows.spans(sample.performance, window_s) if window_s else [(0.0, 0.0)]:
            if performance := piece(sample.performance, span):
                views["recorded"][len(samples)] = performance
                for view, other in others.items():
                    views[view][len(samples)] = piece(other, span)
                copies = {name: part for name, copy in sample.copies.items() if (part := piece(copy, span))}
                samples.append(replace(sample, performance=performance, copies=copies))
                sources.append(source)

    labels = {}
    for repeat, seed in plan.seeds.items():
        donors: Sequence[int] = (
            splits.label_donors(cohort.samples, seed) if plan.shuffled else range(len(cohort.samples))
        )
        labels[repeat] = [(cohort.samples[donors[s]].label, cohort.samples[donors[s]].parts) for s in sources]
    places = [cohort.originals[source].entry.place for source in sources]
    return Experiment(recipe, cohort.scale, samples, places, views, labels)


def _rows(name: str, scores: Scores, decimals: int) -> list[list[str]]:
    figures: list[tuple[Estimate | None, str]] = [
        (scores["mad"], f".{decimals}f"),
        (scores["baseline_mad"], f".{decimals}f"),
        (scores["rmse"], f".{decimals}f"),
        (scores["mape"], ".1f"),
        (scores["spearman"], ".2f"),
        (scores["coverage"], ".0%"),
    ]
    return [
        [name, *(f"{e['value']:{form}}" if e else "–" for e, form in figures), f"{scores['abstained']:.0%}"],
        ["", *(f"{e['low']:{form}}…{e['high']:{form}}" if e else "" for e, form in figures), ""],
    ]
