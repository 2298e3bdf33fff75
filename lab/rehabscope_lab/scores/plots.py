"""An evaluation as two pictures."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from rehabscope.cards import Estimate, Metrics, Scores
from rehabscope_lab.charts import BLUE, GREEN, GREY, ORANGE, titled
from rehabscope_lab.plan import VIEWS
from rehabscope_lab.results import Evaluation
from rehabscope_lab.scores.experiment import Prediction

_PANEL_IN = 3.0


def plot_predictions(evaluation: Evaluation, metrics: Metrics, predictions: list[Prediction], path: Path) -> None:
    """The first repeat's predictions against the labels: a row for each view, a column for each exercise."""
    views, exercises = metrics["views"], evaluation.cohort.exercises
    figure = titled(evaluation.title, max(_PANEL_IN * len(exercises), 5), _PANEL_IN * len(views) + 1)
    grid = figure.subplots(len(views), len(exercises), sharex=True, sharey=True, squeeze=False)
    for panels, (view, subsets) in zip(grid, views.items(), strict=True):
        panels[0].set_ylabel(f"Prediction\n{VIEWS[view]}")
        for axes, exercise in zip(panels, exercises, strict=True):
            rows = [p for p in predictions if (p.view, p.exercise, p.repeat) == (view, exercise, 1)]
            _scatter(axes, rows, evaluation.cohort.patients, evaluation.cohort.scale)
            axes.set_title(f"{exercise}\n{_caption(subsets['all']['exercises'].get(exercise))}", fontsize=9)
    for axes in grid[-1]:
        axes.set_xlabel("Label")
    if evaluation.cohort.patients:
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path, dpi=110)


def plot_errors(evaluation: Evaluation, metrics: Metrics, path: Path) -> None:
    """MAD beside the baseline's, and Spearman, with their 95% intervals."""
    views, names = metrics["views"], [*evaluation.cohort.exercises, "mean"]
    figure = titled(evaluation.title, 10, 2 + 0.55 * len(names))
    errors, ranks = figure.subplots(1, 2, sharey=True)
    step = 0.7 / (len(views) + 1)
    for number, ((view, subsets), colour) in enumerate(zip(views.items(), (BLUE, ORANGE, GREEN), strict=False)):
        scores = {**subsets["all"]["exercises"], "mean": subsets["all"]["mean"]}
        for place, name in enumerate(names):
            if own := scores.get(name):
                height = place + (number + 1 - len(views) / 2) * step
                if view == "recorded":
                    _interval(errors, own["baseline_mad"], height - step, GREY, "constant baseline")
                _interval(errors, own["mad"], height, colour, VIEWS[view])
                _interval(ranks, own["spearman"], height, colour, VIEWS[view])
    errors.set_yticks(range(len(names)), names)
    errors.set_ylim(len(names) - 0.5, -0.5)
    errors.set_xlim(left=0)
    errors.set_xlabel("Mean absolute deviation (lower is better)")
    ranks.axvline(0, color=GREY, linewidth=0.8)
    ranks.set_xlim(right=1)
    ranks.set_xlabel("Spearman correlation (higher is better)")
    for axes in (errors, ranks):
        axes.grid(axis="x", alpha=0.3)
    handles, labels = errors.get_legend_handles_labels()
    if legend := dict(zip(labels, handles, strict=True)):
        figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=110)


def _scatter(axes: Axes, rows: list[Prediction], patients: set[str], scale: tuple[float, float]) -> None:
    axes.plot(scale, scale, color=GREY, linewidth=0.8)
    for ill, colour, marker, name in ((False, BLUE, "o", "others"), (True, ORANGE, "^", "patients")):
        shown = [(r.label, r.answer.value, r.answer.low, r.answer.high) for r in rows if (r.person in patients) == ill]
        label, value, low, high = np.reshape(shown, (-1, 4)).T
        axes.vlines(label, low, high, color=colour, alpha=0.15, linewidth=0.8)
        axes.scatter(label, value, s=14, color=colour, marker=marker, alpha=0.8, linewidths=0, label=name)


def _caption(scores: Scores | None) -> str:
    if not scores or not scores["mad"]:
        return "too few answers"
    spearman = f", Spearman {scores['spearman']['value']:.2f}" if scores["spearman"] else ""
    abstained = f"\n{scores['abstained']:.0%} abstained" if scores["abstained"] else ""
    return f"MAD {scores['mad']['value']:.3g}{spearman}{abstained}"


def _interval(axes: Axes, estimate: Estimate | None, height: float, colour: str, label: str) -> None:
    if estimate:
        axes.hlines(height, estimate["low"], estimate["high"], color=colour)
        axes.plot(estimate["value"], height, "o", color=colour, markersize=5, label=label)
