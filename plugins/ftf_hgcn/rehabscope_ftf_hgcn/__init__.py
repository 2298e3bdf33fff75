"""FTF-HGCN: a graph network that scores the quality of an exercise. See docs/ftf-hgcn.md."""

from pathlib import Path

from rehabscope.cards import Card, read_card
from rehabscope.networks.scores import QualityModel, Scorer
from rehabscope.plugin import Model, hookimpl
from rehabscope.training import Trainable, Trainer

_SHIPPED = Path(__file__).parent / "kimore"
_SUMMARY = "Scores a set with the graph network FTF-HGCN, and shows which joints it attended to."


class FtfHgcnKind:
    name, family, task = "ftf_hgcn", "quality", "score"

    def trainer(self) -> Trainer:
        from rehabscope_ftf_hgcn.trainer import FtfHgcnTrainer

        return FtfHgcnTrainer()

    def open(self, folder: Path, card: Card) -> Model:
        return QualityModel(folder, card, _SUMMARY, _read)


def _read(folder: Path, card: Card) -> Scorer:
    from rehabscope_ftf_hgcn.scorer import WindowScorer

    return WindowScorer(folder, card)


@hookimpl
def rehabscope_trainables() -> list[Trainable]:
    return [FtfHgcnKind()]


@hookimpl
def rehabscope_models() -> list[Model]:
    return [FtfHgcnKind().open(_SHIPPED, read_card(_SHIPPED))]
