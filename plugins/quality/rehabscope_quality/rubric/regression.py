"""From measures to scores: one ridge regression whose weights are partly shared between the exercises.

It is additive, so each measure's part in a score is exact.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rehabscope.motion import Floats
from rehabscope_quality.rubric.measures import MEASURES

_FAMILIES = np.array([measure.family for measure in MEASURES])
_EVEN = np.array([(family == _FAMILIES).sum() ** -0.5 for family in _FAMILIES])  # so no family wins by its size
_FURTHEST = 3.0  # standard deviations; a stray measure counts for no more
_BEND = 0.7  # the weight of a measure's distance from the usual, against its signed value
_SHARED = 0.2  # of the weights' variance, between exercises
_BORROWED = 0.3  # of a training label, from the same person's other sets: it evens out the raters' noise
_POOLED_RELEVANCE, _LEAST_RELEVANCE, _RELEVANCE_POWER = 0.4, 0.01, 0.7


@dataclass(frozen=True, eq=False)
class Rows:
    """Each is one view of one labelled set."""

    measures: Floats  # (rows, MEASURES), as `comparable` gives them
    labels: Floats
    exercises: NDArray[np.str_]
    people: NDArray[np.str_]
    shares: Floats  # the views of a set add up to 1

    def where(self, chosen: NDArray[np.bool_]) -> Rows:
        return Rows(*(values[chosen] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Weights:
    """For one exercise."""

    usual: Floats  # of each measure
    spread: Floats
    slopes: Floats  # (2, MEASURES): for the signed value, and for the distance from the usual
    level: float

    def deviations(self, measures: Floats) -> Floats:
        """In standard deviations. A measure that is missing counts as usual."""
        return np.nan_to_num((measures - self.usual) / self.spread)

    def terms(self, measures: Floats) -> Floats:
        deviations = self.deviations(measures).clip(-_FURTHEST, _FURTHEST)
        distances = np.where(np.isnan(measures), 0, np.abs(deviations) - np.sqrt(2 / np.pi))
        return np.stack([deviations, _BEND * distances], axis=-2)

    def points(self, measures: Floats) -> Floats:
        """What each measure adds to the level."""
        return np.asarray((self.terms(measures) * self.slopes).sum(axis=-2))

    def score(self, measures: Floats) -> Floats:
        return np.asarray(self.level + self.points(measures).sum(axis=-1))


def fit(rows: Rows, penalty: float) -> dict[str, Weights]:
    """By exercise."""
    members = {name: rows.exercises == name for name in sorted(set(rows.exercises.tolist()))}
    terms, targets, blank = np.zeros((len(rows.labels), 2, len(MEASURES))), np.zeros(len(rows.labels)), {}
    for name, own in members.items():
        known = np.ma.masked_invalid(rows.measures[own])
        usual, spread = np.ma.filled(known.mean(axis=0), 0), np.ma.filled(known.std(axis=0), 0)
        level = float(np.average(rows.labels[own], weights=rows.shares[own]))
        blank[name] = Weights(usual, np.where(spread > 1e-6, spread, np.inf), np.zeros(terms.shape[1:]), level)
        terms[own], targets[own] = blank[name].terms(rows.measures[own]), rows.labels[own] - level
    person = np.unique(rows.people, return_inverse=True)[1]
    targets += _BORROWED * ((np.bincount(person, targets) / np.bincount(person))[person] - targets)

    # A measure that goes with the label is held back less.
    alone = {name: _correlations(terms[own, 0], targets[own]) ** 2 for name, own in members.items()}
    pooled, flat, fitted = np.mean(list(alone.values()), axis=0), terms.reshape(len(terms), -1), {}
    sharing = _SHARED + (1 - _SHARED) * (rows.exercises[:, None] == rows.exercises)
    for name, own in members.items():
        relevance = (1 - _POOLED_RELEVANCE) * alone[name] + _POOLED_RELEVANCE * pooled + _LEAST_RELEVANCE
        freedom = _EVEN * relevance**_RELEVANCE_POWER
        freed = flat * np.tile(freedom / freedom.sum(), 2)
        duals = np.linalg.solve(freed @ flat.T * sharing + np.diag(penalty / rows.shares), targets)
        slopes = (duals * sharing[own.argmax()]) @ freed
        fitted[name] = Weights(blank[name].usual, blank[name].spread, slopes.reshape(2, -1), blank[name].level)
    return fitted


def _correlations(columns: Floats, targets: Floats) -> Floats:
    columns, targets = columns - columns.mean(axis=0), targets - targets.mean()
    return np.asarray(targets @ columns / np.maximum(np.linalg.norm(columns, axis=0) * np.linalg.norm(targets), 1e-9))
