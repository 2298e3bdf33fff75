"""Linear stages over statistics of the posture: first the exercise, then within it whatever else is asked."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from rehabscope.motion import Floats, Kinematics
from rehabscope.networks.inputs import Scaler
from rehabscope.networks.stored import read_fitted
from rehabscope.series import bridged
from rehabscope_classifiers.ours.signals import signals

_QUANTILES = (0.03, 0.25, 0.5, 0.75, 0.97)
_FURTHEST = 0.85  # the frames beyond this share are those furthest from the first posture
_MOST_DEVIATIONS = 5
_KNOWN = WeakKeyDictionary[Kinematics, dict[range, Floats]]()  # every fold of an evaluation asks again


def statistics(kinematics: Kinematics, frames: slice) -> Floats:
    """Of each signal: its quantiles, range and speeds, and how it has changed where the body is furthest from rest."""
    known, span = _KNOWN.setdefault(kinematics, {}), range(len(kinematics.times))[frames]
    if span not in known:
        known[span] = _statistics(kinematics, frames)
    return known[span]


def _statistics(kinematics: Kinematics, frames: slice) -> Floats:
    series = np.array(list(signals(kinematics, frames).values())).T
    filled, unseen = bridged(series), np.isnan(series).all(axis=0)
    levels, speeds = np.quantile(filled, _QUANTILES, axis=0), np.abs(np.diff(filled, axis=0)) * kinematics.rate_hz
    moved = filled - filled[:3].mean(axis=0)
    distances = (moved**2).sum(axis=1)
    sizes = np.log(0.03 + np.array([levels[-1] - levels[0], speeds.mean(axis=0), np.quantile(speeds, 0.95, axis=0)]))
    table = np.vstack([levels, sizes, moved[distances >= np.quantile(distances, _FURTHEST)].mean(axis=0)])
    return np.where(unseen, np.nan, table).ravel()


@dataclass(frozen=True)
class Stage:
    """Plain values, to be stored as JSON."""

    classes: list[str]
    scaler: Scaler
    weights: list[list[float]]  # for each class, those of `inputs` and then a constant

    @staticmethod
    def inputs(scaler: Scaler, values: Floats, either_way: bool) -> Floats:
        """A fault can lie on either side of the usual, so a second stage is given each deviation's size too."""
        deviations = np.nan_to_num(scaler.apply(values)).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return np.hstack([deviations, *[np.abs(deviations)] * either_way])

    def chances(self, values: Floats) -> dict[str, float]:
        weights = np.array(self.weights)
        logits = (
            weights[:, :-1] @ self.inputs(self.scaler, values[None], weights.shape[1] > 2 * len(values))[0]
            + weights[:, -1]
        )
        odds = np.exp(logits - logits.max())
        return dict(zip(self.classes, (odds / odds.sum()).tolist(), strict=True))


@dataclass(frozen=True)
class Classifier:
    stages: Mapping[str, Stage]  # under "" the one that names the exercise, and under each exercise its own

    @classmethod
    def read(cls, folder: Path) -> Self:
        stored = read_fitted(folder).items()
        return cls({name: Stage(own["classes"], Scaler(**own["scaler"]), own["weights"]) for name, own in stored})

    @property
    def classes(self) -> list[str]:
        return self.stages[""].classes

    def chances(self, kinematics: Kinematics, frames: slice, exercise: str = "") -> dict[str, float]:
        values = statistics(kinematics, frames)
        if "" not in self.stages:
            return self.stages[exercise].chances(values)
        named = self.stages[""].chances(values)
        if len(self.stages) == 1:
            return named
        return {
            name: chance * own
            for each, chance in named.items()
            for name, own in self.stages[each].chances(values).items()
        }
