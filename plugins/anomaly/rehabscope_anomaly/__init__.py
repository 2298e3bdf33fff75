"""Models that say which joints move abnormally. See docs/abnormality.md."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from rehabscope.cards import Card, read_card
from rehabscope.plugin import Model, hookimpl
from rehabscope.training import Trainable, Trainer
from rehabscope_anomaly.models import FAMILY, Abnormality, PaperModel, Reference, SideComparison

if TYPE_CHECKING:
    from rehabscope_anomaly.reference.judging import Detector

_SHIPPED = Path(__file__).parent / "shipped"


@dataclass(frozen=True)
class Kind:
    name: str
    detector: str  # the module with its `read`
    training: str  # the module with its `TRAINER`
    summary: str = ""  # for one of the paper's
    family = FAMILY
    task = "reference"

    def trainer(self) -> Trainer:
        trainer: Trainer = import_module(self.training, __name__).TRAINER
        return trainer

    def open(self, folder: Path, card: Card) -> Model:
        reference = Reference(folder, card, self._read)
        if self.summary:
            return PaperModel(reference, self.summary)
        return Abnormality((reference,), shipped=folder.parent == _SHIPPED)

    def _read(self, folder: Path) -> Detector:
        detector: Detector = import_module(self.detector, __name__).read(folder)
        return detector


_KINDS = (
    Kind("abnormality", ".healthy.detector", ".healthy.trainer"),
    Kind(
        "correlation",
        ".paper.correlation",
        ".paper.correlation_trainer",
        "Marks joints by their correlation with the mean healthy curve, and by amplitude.",
    ),
    Kind(
        "autoencoder",
        ".paper.autoencoder",
        ".paper.autoencoder_trainer",
        "Marks joints by a BiLSTM autoencoder's error, and by amplitude.",
    ),
)


@hookimpl
def rehabscope_trainables() -> list[Trainable]:
    return list(_KINDS)


@hookimpl
def rehabscope_models() -> list[Model]:
    return [*(kind.open(_SHIPPED / kind.name, read_card(_SHIPPED / kind.name)) for kind in _KINDS), SideComparison()]
