"""Fits the default quality score. The penalty and the intervals come from folds within the training people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.linear_model import QuantileRegressor

from rehabscope.errors import NothingToMeasure
from rehabscope.joints import both
from rehabscope.motion import Floats
from rehabscope.networks.examples import Augmenting, best_scored, by_exercise, versions
from rehabscope.networks.scope import Scope
from rehabscope.training import Run, Sample
from rehabscope.v1 import Progress
from rehabscope_quality.rubric import regression
from rehabscope_quality.rubric.fitted import Fitted, FittedExercise, Margins, instrument, strangeness
from rehabscope_quality.rubric.measures import comparable, measure
from rehabscope_quality.rubric.picture import PARTS, picture_of, scored_repetitions
from rehabscope_quality.rubric.placing import placed_otherwise
from rehabscope_quality.rubric.regression import Rows

_PENALTIES = (0.1, 0.3, 1.0)
_INNER_FOLDS = 5
_TAIL = 0.05  # of the labels, on each side of the interval
_FEWEST_FOR_A_SLOPE = 100  # sets; with fewer, the interval's width does not depend on the score
_STRANGER = 1.25  # times the strangest training set


@dataclass(frozen=True)
class Options:
    augment: str = "camera:1,camera:2,camera:3"  # a video has no such copies, and needs none


class RubricTrainer(Augmenting):
    options = Options
    paper = None

    def fit(self, samples: Sequence[Sample], options: Options, run: Run, folder: Path) -> None:
        random = np.random.default_rng(run.seed)
        views = [
            (sample, view, picture_of(view))
            for sample in samples
            for view in versions(sample, options.augment)
            if scored_repetitions(view.set)
        ]
        if len({sample.person for sample, *_ in views}) < 2:
            raise NothingToMeasure("Fewer than two people make a whole repetition. Check the recordings' exercises.")
        # A copy made from a sensor has the sensor's shoulders and hips, where a pose network would have its own.
        values = np.array(
            [measure(p if v is s.performance else placed_otherwise(p, random), v.set.exercise) for s, v, p in views]
        )
        _, source, counts = np.unique([id(s) for s, *_ in views], return_inverse=True, return_counts=True)
        rows = Rows(
            comparable(values),
            np.array([sample.label for sample, *_ in views]),
            np.array([view.set.exercise.id for _, view, _ in views]),
            np.array([sample.person for sample, *_ in views]),
            1 / counts[source],
        )

        fold_of = dict(zip(random.permutation(sorted(set(rows.people))), range(len(views)), strict=False))
        folds, held_out = np.array([fold_of[person] % _INNER_FOLDS for person in rows.people]), {}
        for done, penalty in enumerate(_PENALTIES):
            run.on_progress(Progress(stage="Fitting", fraction=done / len(_PENALTIES)))
            held_out[penalty] = _held_out_scores(rows, folds, penalty).clip(rows.labels.min(), rows.labels.max())
        penalty = min(held_out, key=lambda tried: rows.shares @ np.abs(held_out[tried] - rows.labels))

        exercises, groups = {}, by_exercise(samples)
        for name, weights in regression.fit(rows, penalty).items():
            own = rows.exercises == name
            leaders = best_scored([s for s in groups[name] if any(s is shown for shown, *_ in views)])
            best = np.array([sample in leaders for sample, *_ in views])
            exercises[name] = FittedExercise(
                Scope.of([view for (_, view, _), mine in zip(views, own, strict=True) if mine], both(*PARTS)),
                weights,
                np.ma.filled(np.ma.masked_invalid(values[best]).mean(axis=0), 0),
                weights.points(rows.measures[best]).mean(axis=0),
                _STRANGER * float(strangeness(weights, rows.measures[own]).max()),
            )
        kinds = np.array([instrument(view.recording.capture.depth_measured) for _, view, _ in views])
        margins = {
            kind: _margins(held_out[penalty][kinds == kind], rows.where(kinds == kind), len(set(source[kinds == kind])))
            for kind in sorted(set(kinds.tolist()))
        }
        Fitted(exercises, margins, [float(rows.labels.min()), float(rows.labels.max())]).write(folder)


def _held_out_scores(rows: Rows, folds: np.ndarray, penalty: float) -> Floats:
    """Each row's score from a fit that never saw its person."""
    scores = np.empty(len(folds))
    for fold in np.unique(folds):
        training = rows.where(folds != fold)
        scores[folds == fold] = training.labels.mean()  # for an exercise that nobody else did
        for name, weights in regression.fit(training, penalty).items():
            chosen = (folds == fold) & (rows.exercises == name)
            scores[chosen] = weights.score(rows.measures[chosen])
    return scores


def _margins(scores: Floats, rows: Rows, sets: int) -> Margins:
    """Quantiles of the held-out errors, as conformal prediction takes them. High scores are surer than low ones."""
    share = math.ceil((1 - _TAIL) * (sets + 1)) / sets
    lines = []
    for errors in (scores - rows.labels, rows.labels - scores):
        if sets < _FEWEST_FOR_A_SLOPE:
            lines.append([0.0, float(np.quantile(errors, min(share, 1)))])
        else:
            line = QuantileRegressor(quantile=share, alpha=0).fit(scores[:, None], errors)
            lines.append([float(line.coef_[0]), float(line.intercept_)])
    return Margins(*lines)
