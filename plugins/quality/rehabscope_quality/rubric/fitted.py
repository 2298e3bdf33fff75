"""What a model's folder holds. There is no row of any person in it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from rehabscope.errors import UnreadableInput
from rehabscope.motion import Floats
from rehabscope.networks.scope import Scope
from rehabscope.networks.stored import read_fitted, write_fitted
from rehabscope_quality.rubric.measures import MEASURES
from rehabscope_quality.rubric.regression import Weights

_NAMES = [measure.name for measure in MEASURES]
_UNVARYING = 1e30  # stands for an infinite spread, which JSON lacks


@dataclass(frozen=True, eq=False)
class FittedExercise:
    scope: Scope
    weights: Weights
    best: Floats  # the mean of each measure in the best-scored sets, in its own unit
    best_points: Floats  # what each adds to their scores
    strangest: float  # the most `strangeness` that is scored


@dataclass(frozen=True)
class Margins:
    """How far the label lies below and above a score nine times in ten: lines, as (slope, intercept)."""

    below: list[float]
    above: list[float]

    def around(self, score: float) -> tuple[float, float]:
        below, above = (max(float(np.polyval(line, score)), 0) for line in (self.below, self.above))
        return score - below, score + above


@dataclass(frozen=True, eq=False)
class Fitted:
    exercises: dict[str, FittedExercise]
    margins: dict[str, Margins]  # by `instrument`
    labels: list[float]  # the lowest and highest that it was fitted on

    def write(self, folder: Path) -> None:
        write_fitted(folder, _plain(asdict(self)) | {"measures": _NAMES})

    @classmethod
    def read(cls, folder: Path) -> Self:
        stored = read_fitted(folder)
        if stored.get("measures") != _NAMES:
            raise UnreadableInput("The model was fitted on other measures. Train it again: its card has the command.")
        exercises = {
            name: FittedExercise(
                Scope(**own["scope"]),
                Weights(level=own["weights"].pop("level"), **{k: np.array(v) for k, v in own["weights"].items()}),
                np.array(own["best"]),
                np.array(own["best_points"]),
                own["strangest"],
            )
            for name, own in stored["exercises"].items()
        }
        return cls(exercises, {name: Margins(**own) for name, own in stored["margins"].items()}, stored["labels"])


def instrument(depth_measured: bool) -> str:
    return "sensor" if depth_measured else "camera"


def strangeness(weights: Weights, measures: Floats) -> Floats:
    """The root mean square of the measures' deviations from the training sets'."""
    return np.asarray(np.sqrt((weights.deviations(measures) ** 2).mean(axis=-1)))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return [_plain(item) for item in np.nan_to_num(value, posinf=_UNVARYING)]
    return float(f"{value:.5g}") if isinstance(value, float) else value
