"""What every evaluation gives, whatever the task: a summary, tables for the terminal, and files."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rehabscope.cards import Estimate
from rehabscope.motion import Floats
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.plan import Plan
from rehabscope_lab.recipe import Recipe

FORMAT_VERSION = 1
RESAMPLES = 1000


@dataclass(frozen=True)
class Sheet:
    """A table for the terminal. Any part may be empty."""

    title: str = ""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    note: str = ""


@dataclass(frozen=True, eq=False)
class Evaluation(ABC):
    recipe: Recipe
    cohort: Cohort
    plan: Plan

    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """The task's own part of the summary. A card keeps what is under "metrics"."""

    @abstractmethod
    def sheets(self) -> Iterable[Sheet]: ...

    @abstractmethod
    def write_details(self, folder: Path) -> None:
        """predictions.csv and the pictures."""

    @property
    def title(self) -> str:
        return f"{self.recipe.trainable.name}. {self.plan.in_words(self.recipe)}"

    @property
    def marks(self) -> str:
        """For the title of every table whose figures are not by person with true labels."""
        return " (paper's protocol)" * (self.plan.protocol == "paper") + " (labels shuffled)" * self.plan.shuffled

    def summary(self) -> dict[str, Any]:
        """What evaluation.json holds. It names no person and no file."""
        return {
            "format_version": FORMAT_VERSION,
            **subject(self.recipe, self.cohort),
            "data": self.cohort.credit,
            "people": len(self.cohort.people),
            "recordings": len(self.cohort.samples),
            "left_out": dict(Counter(self.cohort.left_out.values())),
            "split": self.plan.in_words(self.recipe),
            "plan": asdict(self.plan),
            **self.figures(),
        }


@dataclass(frozen=True)
class Comparison:
    """Of several kinds of model on the same folds."""

    figures: dict[str, Any] = field(default_factory=dict)
    sheets: Sequence[Sheet] = ()
    draw: Callable[[Path], None] | None = None  # its picture, into this file


def subject(recipe: Recipe, cohort: Cohort) -> dict[str, Any]:
    """What an evaluation is of. Its figures hold for a model only if all of this is the same."""
    return {
        "kind": recipe.trainable.name,
        "target": recipe.target,
        "options": recipe.plain_options,
        "cohort": cohort.digest,
        "kinematics": cohort.samples[0].performance.kinematics.version,
    }


def grouped[Row, Key: Hashable](rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def draws_of(people: int, seed: int) -> NDArray[np.int64]:
    """For a bootstrap: the cohort as it is, and then `RESAMPLES` draws of its people."""
    draws = np.random.default_rng(seed).integers(people, size=(1 + RESAMPLES, people))
    draws[0] = np.arange(people)
    return draws


def weights_of(people: Sequence[str], everybody: Sequence[str], seed: int) -> Floats:
    """(draws, rows): how often the person of each row is in each of `draws_of`. `everybody` is sorted."""
    counts = [np.bincount(draw, minlength=len(everybody)) for draw in draws_of(len(everybody), seed)]
    return np.array(counts, float)[:, np.searchsorted(everybody, people)]


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN, without a warning, where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def estimate(values: Floats) -> Estimate | None:
    """From a figure in each of `draws_of`."""
    if np.isnan(values[0]):
        return None
    low, high = np.nanquantile(values, [0.025, 0.975]).tolist()
    return Estimate(value=round(float(values[0]), 4), low=round(low, 4), high=round(high, 4))


def plain(value: float) -> float | None:
    """For JSON, which has no NaN."""
    return float(f"{value:.4g}") if np.isfinite(value) else None


def shown(figure: Estimate | float | None, form: str = ".2f") -> str:
    if isinstance(figure, dict):
        return f"{figure['value']:{form}} ({figure['low']:{form}}…{figure['high']:{form}})"
    return "–" if figure is None else f"{figure:{form}}"
