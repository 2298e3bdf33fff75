"""Averages the healthy curves, and sets the correlation's limits on other healthy people."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from rehabscope.networks.examples import Augmenting
from rehabscope.networks.stored import write_fitted
from rehabscope.training import Run, Sample
from rehabscope_anomaly.paper.correlation import mean_curves, mismatch
from rehabscope_anomaly.paper.preparation import sequences
from rehabscope_anomaly.paper.split import split


@dataclass(frozen=True)
class Options:
    augment: str = "camera:1"  # so that a depth sensor's reference serves for video too


class CorrelationTrainer(Augmenting):
    options = Options
    paper = None  # its own split is by person

    def fit(self, samples: Sequence[Sample], options: Options, run: Run, folder: Path) -> None:
        people = split(samples, options.augment, run)
        curves = {
            key: np.mean([list(map(mean_curves, sequences(each.limb))) for each in group], axis=0).round(3).tolist()
            for key, group in people.learning.items()
        }
        write_fitted(folder, {"curves": curves, "limits": people.limits(partial(mismatch, curves), run)})


TRAINER = CorrelationTrainer()
