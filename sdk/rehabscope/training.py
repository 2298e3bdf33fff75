"""The contract between the lab and a trainable plugin.

The lab reads a cohort, runs the same pose and signal code as serving, and splits by person. A trainer sees only
the samples of one training fold, and is judged through the folder that it writes, opened as serving opens it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from rehabscope.cards import Card
from rehabscope.plugin import Model, Performance
from rehabscope.services import OnProgress, ignore


@dataclass(frozen=True, eq=False)
class Sample:
    """One labelled set. It holds no age, group or diagnosis, so no model can lean on them."""

    person: str  # for grouping inner folds, and nothing else
    performance: Performance
    label: float  # NaN unless the task is "score"
    parts: Mapping[str, float] = field(default_factory=dict)  # a score's subscores, or each item's score
    copies: Mapping[str, Performance] = field(default_factory=dict)  # by the augmentation that made each
    visit: str = ""  # shared by one person's sets that were filmed together
    category: str = ""  # the class to be told, where the task is "classes"


def _unheard(note: str) -> None:
    """The notes of an evaluation's folds are not shown."""


@dataclass(frozen=True)
class Run:
    """How one fit is to be made."""

    scale: tuple[float, float]  # the labels that are possible: (0, 50) for KIMORE
    seed: int = 0
    device: str = "cpu"  # or "cuda"
    on_progress: OnProgress = ignore
    note: Callable[[str], None] = _unheard  # tells whoever trains. It may name a person, and is not stored.
    target: str = ""  # what a classifier is to tell, as in `--task`


@dataclass(frozen=True)
class PaperProtocol:
    """How the paper split its data."""

    description: str
    folds: int  # over recordings; 1 for a single split
    test_share: float = 0.2  # of a single split
    window_s: float = 0  # recordings are first cut into pieces this long, which are split at random


class Trainer(Protocol):
    """Lives in a module that only training imports, so it may need torch."""

    @property
    def options(self) -> type[Any]:
        """A frozen dataclass with a default for each field. `--option NAME=VALUE` sets one."""

    @property
    def paper(self) -> PaperProtocol | None: ...

    def augmentations(self, options: Any) -> Sequence[str]:
        """The copies wanted of each training sample: see docs/training.md."""

    def fit(self, samples: Sequence[Sample], options: Any, run: Run, folder: Path) -> None:
        """Write the weights for every exercise among the samples. The lab adds the card."""


class Trainable(Protocol):
    """A kind of model. It is registered through `rehabscope_trainables`, and importing it costs nothing."""

    @property
    def name(self) -> str:
        """As in `rehabscope train NAME`, and in `Card.kind`."""

    @property
    def family(self) -> str:
        """As in `ModelInfo.family`."""

    @property
    def task(self) -> str:
        """What it learns, which decides its samples and figures: "score", "reference", "items" or "classes"."""

    def trainer(self) -> Trainer: ...

    def open(self, folder: Path, card: Card) -> Model:
        """The model in a folder, without torch. Its weights are read when it first scores."""
