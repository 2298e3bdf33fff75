"""Errors and rank correlation for each exercise and their mean, with bootstrap intervals over people.

A figure is worked out on one repeat's held-out predictions together, and then averaged over the repeats. Every
figure uses the same draws of people, so that means and differences get their intervals too.
"""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from rehabscope.cards import Results, Scores
from rehabscope.motion import Floats
from rehabscope_lab.results import draws_of, estimate, grouped
from rehabscope_lab.scores.experiment import Prediction

_FEWEST_PEOPLE = 3  # with fewer answers than this an interval means nothing
_FIGURES = ("mad", "rmse", "mape", "spearman", "coverage", "baseline_mad", "baseline_rmse", "baseline_mape", "gain")


def summarise(predictions: Sequence[Prediction], seed: int) -> Results:
    people = sorted({prediction.person for prediction in predictions})
    draws = draws_of(len(people), seed)
    exercises, figures = {}, []
    for exercise, rows in sorted(grouped(predictions, lambda p: p.exercise).items()):
        answered = [row for row in rows if not row.answer.abstention]
        own = None
        if len({row.person for row in answered}) >= _FEWEST_PEOPLE:
            repeats = [_figures(part, people, draws) for part in grouped(answered, lambda p: p.repeat).values()]
            own = _mean(np.stack(repeats, axis=-1))
            figures.append(own)
        exercises[exercise] = _scores(rows, own)
    return Results(mean=_scores(predictions, np.mean(figures, axis=0) if figures else None), exercises=exercises)


def _figures(rows: Sequence[Prediction], people: Sequence[str], draws: NDArray[np.int64]) -> Floats:
    """(figures, draws). Each person's rows are padded with NaN to one length, so that a draw is an index."""
    owned = grouped(rows, lambda p: p.person)
    table = np.full((5, len(people), max(map(len, owned.values()))), np.nan)
    for place, person in enumerate(people):
        for number, row in enumerate(owned.get(person, ())):
            table[:, place, number] = row.label, row.baseline, row.answer.value, row.answer.low, row.answer.high
    label, baseline, value, low, high = table[:, draws].reshape(5, len(draws), -1)
    covered = np.where(np.isnan(low), np.nan, (low <= label) & (label <= high))
    errors, baseline_errors = _errors(value, label), _errors(baseline, label)
    return np.array(
        [*errors, _spearman(value, label), _mean(covered), *baseline_errors, baseline_errors[0] - errors[0]]
    )


def _errors(value: Floats, label: Floats) -> list[Floats]:
    """MAD, RMSE and MAPE. A label of zero has no percentage, and is left out of that alone."""
    error = np.abs(value - label)
    return [_mean(error), np.sqrt(_mean(error**2)), 100 * _mean(error / np.where(label == 0, np.nan, np.abs(label)))]


def _spearman(value: Floats, label: Floats) -> Floats:
    first, second = (
        np.where(np.isnan(x), np.nan, rankdata(np.nan_to_num(x, nan=np.inf), axis=1)) for x in (value, label)
    )
    first, second = first - _mean(first)[:, None], second - _mean(second)[:, None]
    spread = np.sqrt(_mean(first**2) * _mean(second**2))
    return _mean(first * second) / np.where(spread > 0, spread, np.nan)


def _mean(values: Floats) -> Floats:
    """Of the known values along the last axis; NaN, without a warning, where there are none."""
    count = np.isfinite(values).sum(axis=-1)
    return np.asarray(np.nansum(values, axis=-1) / np.where(count, count, np.nan))


def _scores(rows: Sequence[Prediction], figures: Floats | None) -> Scores:
    scores: dict[str, Any] = {
        "recordings": len({row.recording for row in rows}),
        "people": len({row.person for row in rows}),
        "abstained": round(sum(bool(row.answer.abstention) for row in rows) / len(rows), 4),
    }
    for place, name in enumerate(_FIGURES):
        scores[name] = None if figures is None else estimate(figures[place])
    return cast(Scores, scores)
