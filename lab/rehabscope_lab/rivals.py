"""Several classifiers side by side over the same folds: box plots, and the analysis of variance between them."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from rehabscope_lab.charts import titled
from rehabscope_lab.confusion import Guess
from rehabscope_lab.results import Comparison, Sheet, grouped, plain, shown

FIGURES = ("accuracy", "precision", "recall", "f1")


def by_fold(guesses: Sequence[Guess]) -> dict[str, list[float]]:
    rows = []
    for own in grouped(guesses, lambda guess: (guess.repeat, guess.fold)).values():
        truth, answer = [guess.truth for guess in own], [guess.answer for guess in own]
        macro = precision_recall_fscore_support(
            truth, answer, labels=sorted(set(truth)), average="macro", zero_division=0
        )
        rows.append([accuracy_score(truth, answer), *macro[:3]])
    return dict(zip(FIGURES, np.round(rows, 4).T.tolist(), strict=True))


def rivals(title: str, folds: Mapping[str, Mapping[str, list[float]]]) -> Comparison:
    """`folds` are each model's `by_fold`."""
    accuracies = [own["accuracy"] for own in folds.values()]
    varied = any(np.ptp(own) for own in accuracies)
    statistic, chance = map(float, stats.f_oneway(*accuracies)) if varied else (np.nan, np.nan)
    anova = {"f": plain(statistic), "p": plain(chance), "df": [len(folds) - 1, sum(map(len, accuracies)) - len(folds)]}
    rows = [[name, *(f"{np.mean(own[f]):.1%} ± {np.std(own[f]):.1%}" for f in FIGURES)] for name, own in folds.items()]
    note = f"ANOVA of accuracy: F {shown(plain(statistic))}, p {shown(plain(chance), '.2g')}."
    note += " Folds share their training data, so p is too small."
    sheet = Sheet("Mean and spread over the folds", ("Model", *map(str.title, FIGURES)), rows, note)
    return Comparison({"folds": folds, "anova": anova}, [sheet], partial(plot_folds, title, folds))


def plot_folds(title: str, folds: Mapping[str, Mapping[str, list[float]]], path: Path) -> None:
    figure = titled(title, 3 + 2 * max(len(folds), 2), 4.5)
    for axes, name in zip(figure.subplots(1, len(FIGURES), sharey=True), FIGURES, strict=True):
        axes.boxplot([own[name] for own in folds.values()], showmeans=True)
        axes.set_xticks(range(1, len(folds) + 1), list(folds), rotation=90, parse_math=False)
        axes.set_title(name.title(), fontsize=10)
        axes.grid(axis="y", alpha=0.3)
    figure.savefig(path, dpi=110)
