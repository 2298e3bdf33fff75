"""The four scorers of the BIONICS paper, for a clinic that has scored clips. Opening one reads no weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rehabscope.cards import Card
from rehabscope.plugin import Model, Performance, about
from rehabscope.training import Trainer
from rehabscope.v1 import Finding, ModelInfo, Needs
from rehabscope_fma.sheet import FAMILY, best_of

if TYPE_CHECKING:
    from rehabscope_fma.clips import Clip
    from rehabscope_fma.learned.scorer import Scorer

KINDS = ("fma_xgboost", "fma_cnn", "fma_cnn_rnn", "fma_dilated_cnn")


@dataclass(frozen=True)
class Kind:
    name: str
    family = FAMILY
    task = "items"

    def trainer(self) -> Trainer:
        if self.name == "fma_xgboost":
            from rehabscope_fma.learned.boosting import BoostingTrainer

            return BoostingTrainer()
        from rehabscope_fma.learned.network_trainer import NetworkTrainer

        return NetworkTrainer(self.name)

    def open(self, folder: Path, card: Card) -> Model:
        return LearnedModel(folder, card)


@dataclass(frozen=True)
class LearnedModel:
    folder: Path
    card: Card

    @property
    def info(self) -> ModelInfo:
        summary, needs = "Scores Fugl-Meyer items as the clinic's examiners did.", Needs(exercises=self.card.exercises)
        return ModelInfo(name=self.card.name, family=FAMILY, version=self.card.version, summary=summary, needs=needs)

    def score(self, performances: Sequence[Performance], affected_side: str) -> list[Finding]:
        from rehabscope_fma.clips import clips_of

        clips = [clip for performance in performances for clip in clips_of(performance, affected_side)]
        return best_of([about(finding, clip.performance) for clip in clips for finding in self._scorer.items(clip)])

    def proven_items(self, clip: Clip) -> Iterator[Finding]:
        """Its scores of the items on which it beat the commonest score on unseen people, under its own name."""
        if clip.kinematics.version == self.card.kinematics:
            for finding in self._scorer.items(clip):
                if finding.HasField("value") and finding.item in self.card.metrics["proven_items"]:
                    finding.model, finding.model_version = self.card.name, self.card.version
                    yield finding

    @cached_property
    def _scorer(self) -> Scorer:
        from rehabscope_fma.learned.scorer import Scorer

        return Scorer(self.folder)
