"""The default quality score: the clinicians' rubric as measures that one camera can take. See docs/quality.md."""

from pathlib import Path

from rehabscope.cards import Card
from rehabscope.networks.scores import QualityModel, Scorer
from rehabscope.plugin import Model
from rehabscope.training import Trainer

_SUMMARY = "Scores a set as clinicians would, with an interval and the measures that cost the most points."


class RubricKind:
    name, family, task = "quality", "quality", "score"

    def trainer(self) -> Trainer:
        from rehabscope_quality.rubric.trainer import RubricTrainer

        return RubricTrainer()

    def open(self, folder: Path, card: Card) -> Model:
        same_as = {"squat": "kimore_5"} if "kimore_5" in card.exercises and "squat" not in card.exercises else {}
        return QualityModel(folder, card, _SUMMARY, _read, default=True, same_as=same_as)


def _read(folder: Path, card: Card) -> Scorer:
    from rehabscope_quality.rubric.scorer import RubricScorer

    return RubricScorer(folder, card)
