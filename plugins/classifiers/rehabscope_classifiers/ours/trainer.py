"""Fits our own classifier."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from rehabscope.motion import Floats
from rehabscope.networks.examples import Augmenting, check_options, versions
from rehabscope.networks.inputs import Scaler, frames_of
from rehabscope.networks.stored import write_fitted
from rehabscope.training import Run, Sample
from rehabscope_classifiers.kinds import PAPER
from rehabscope_classifiers.ours.model import Stage, statistics

_LEAST_SPREAD = 0.04
_USUAL = ("correct", "healthy")  # the class whose spread a second stage's deviations are measured in


@dataclass(frozen=True)
class Options:
    shrinkage: float = 0.3  # of the covariance, in the stage that names the exercise
    penalty: float = 100  # on the weights of the stages within an exercise
    augment: str = "none"

    def __post_init__(self) -> None:
        check_options(self, shares=("shrinkage",))


class OurTrainer(Augmenting):
    options = Options
    paper = PAPER

    def fit(self, samples: Sequence[Sample], options: Options, run: Run, folder: Path) -> None:
        sets = [(sample.category, each) for sample in samples for each in versions(sample, options.augment)]
        values, classes = (
            np.array([statistics(p.kinematics, frames_of(p)) for _, p in sets]),
            np.array([c for c, _ in sets]),
        )
        told = run.target in ("correctness", "condition")  # the exercise is then given, and need not be named
        exercises = [p.set.exercise.id if told else c.rpartition(" ")[0] or c for c, p in sets]
        stages = {} if told else {"": _stage(values, np.array(exercises), options, within=False)}
        if run.target not in ("exercise", "catalogue"):
            rows = defaultdict(list)
            for row, exercise in enumerate(exercises):
                rows[exercise].append(row)
            stages |= {name: _stage(values[own], classes[own], options, within=True) for name, own in rows.items()}
        write_fitted(folder, {name: asdict(stage) for name, stage in stages.items()})


def _stage(values: Floats, classes: np.ndarray, options: Options, within: bool) -> Stage:
    usual = np.array([name.rpartition(" ")[2] in _USUAL for name in classes])
    scaler = Scaler.of(values[usual] if within and usual.sum() > 1 else values, _LEAST_SPREAD)
    inputs, names = Stage.inputs(scaler, values, within), np.unique(classes).tolist()
    if len(names) == 1:
        return Stage(names, scaler, [[0.0] * (inputs.shape[1] + 1)])
    if within:
        model = LogisticRegression(C=1 / options.penalty, class_weight="balanced", max_iter=500)
    else:
        model = LinearDiscriminantAnalysis("lsqr", options.shrinkage, np.full(len(names), 1 / len(names)))
    model.fit(inputs, classes)
    weights = np.c_[model.coef_, model.intercept_]
    return Stage(names, scaler, (np.r_[0 * weights, weights] if len(names) == 2 else weights).round(4).tolist())
