"""The cross-modal paper's model: a few 2D features into a small LSTM. See docs/cross-modal-lstm.md."""

from pathlib import Path

from rehabscope.cards import Card
from rehabscope.networks.scores import QualityModel, Scorer
from rehabscope.plugin import Model
from rehabscope.training import Trainer

_SUMMARY = "Scores a set with a small LSTM over a few angles and ratios, as seen in a picture."


class CrossModalLstmKind:
    name, family, task = "cross_modal_lstm", "quality", "score"

    def trainer(self) -> Trainer:
        from rehabscope_quality.lstm.trainer import LstmTrainer

        return LstmTrainer()

    def open(self, folder: Path, card: Card) -> Model:
        return QualityModel(folder, card, _SUMMARY, _read)


def _read(folder: Path, card: Card) -> Scorer:
    from rehabscope_quality.lstm.scorer import SequenceScorer

    return SequenceScorer(folder, card)
