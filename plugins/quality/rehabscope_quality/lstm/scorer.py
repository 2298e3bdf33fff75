"""Scores a set with its exercise's exported network."""

from pathlib import Path

from rehabscope.cards import Card
from rehabscope.networks.runtime import load_network
from rehabscope.networks.scores import scored
from rehabscope.plugin import Performance
from rehabscope.v1 import Finding
from rehabscope_quality.lstm.fitted import read


class SequenceScorer:
    def __init__(self, folder: Path, card: Card) -> None:
        self._card, self._fitted = card, read(folder)
        self._networks = {name: load_network(folder / fitted.network) for name, fitted in self._fitted.items()}
        self.scopes = {name: fitted.scope for name, fitted in self._fitted.items()}

    def judge(self, performance: Performance) -> Finding:
        fitted, network = self._fitted[performance.set.exercise.id], self._networks[performance.set.exercise.id]
        (score,) = network({"sequences": fitted.sequence(performance)[None]})
        return scored(fitted.labels.undo(score).item(), self._card, "The cross-modal LSTM")
