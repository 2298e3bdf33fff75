"""The kinds of classifier, and a trained one as a model. Opening one reads no weights."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rehabscope.angles import in_words
from rehabscope.cards import Card, outdated
from rehabscope.findings import abstain
from rehabscope.motion import Kinematics
from rehabscope.plugin import Model, Performance, about
from rehabscope.training import PaperProtocol, Trainer
from rehabscope.v1 import Finding, ModelInfo, Needs, Set

if TYPE_CHECKING:
    from rehabscope_classifiers.ours.model import Classifier

OURS, NETWORKS = "recogniser", ("cnn", "lstm", "bilstm", "cnn_lstm")
PAPER = PaperProtocol("five folds over the recordings, whoever is in them", folds=5)
_FAMILY = "classifiers"


@dataclass(frozen=True)
class Kind:
    name: str
    family = _FAMILY
    task = "classes"

    def trainer(self) -> Trainer:
        if self.name == OURS:
            from rehabscope_classifiers.ours.trainer import OurTrainer

            return OurTrainer()
        from rehabscope_classifiers.paper.trainer import PaperTrainer

        return PaperTrainer(self.name)

    def open(self, folder: Path, card: Card) -> Model:
        return Recogniser(folder, card) if (self.name, card.target) == (OURS, "catalogue") else Trained(folder, card)


@dataclass(frozen=True)
class Recogniser:
    folder: Path
    card: Card
    default: bool = False

    @property
    def info(self) -> ModelInfo:
        summary = "Names the exercise, splits a long recording into sets, and doubts a label that is plainly wrong."
        return ModelInfo(
            name=self.card.name, family=_FAMILY, version=self.card.version, summary=summary, default=self.default
        )

    def recognise(self, kinematics: Kinematics) -> Iterator[Set]:
        from rehabscope_classifiers.described.recogniser import recognise

        return recognise(self._classifier, self._sources(kinematics), kinematics)

    def score(self, performances: Sequence[Performance], affected_side: str) -> Iterator[Finding]:
        from rehabscope_classifiers.described.recogniser import check_label

        for each in performances:
            if each.set.recognised:
                evidence = "The exercise was recognised, and not given. If it is wrong, assess again with --exercise."
                yield about(Finding(code="exercise", label=each.set.exercise.id, evidence=evidence), each)
            else:
                yield check_label(self._classifier, self._sources(each.kinematics), each)

    def _sources(self, kinematics: Kinematics) -> list[str]:
        return self.card.sources if kinematics.version == self.card.kinematics else []

    @cached_property
    def _classifier(self) -> Classifier:
        from rehabscope_classifiers.ours.model import Classifier

        return Classifier.read(self.folder)


@dataclass(frozen=True)
class Trained:
    """It picks one of the classes that it was trained on, and so never runs by default."""

    folder: Path
    card: Card

    @property
    def info(self) -> ModelInfo:
        card, research = self.card, self.card.target == "condition"
        return ModelInfo(
            name=card.name,
            family="" if research else _FAMILY,  # so that nothing but its own name brings a guess at a diagnosis
            version=card.version,
            summary=f"Guesses the {card.target.replace('+', ' and its ')}{', for research' * research}.",
            needs=Needs(exercises=() if "any" in card.exercises else card.exercises),
        )

    def score(self, performances: Sequence[Performance], affected_side: str) -> Iterator[Finding]:
        code, every = self.card.target.replace("+", "_"), []
        for performance in performances:
            source = performance.kinematics.body.capture.source
            refusal = outdated(self.card, performance.kinematics.version, code)
            if source not in self.card.sources:
                why = f"This model was fitted on {' or '.join(self.card.sources)} recordings, and not {source}."
                refusal = abstain(code, "unsupported_sensor", why)
            if not refusal:
                every.append(self._chances(performance))
            yield about(refusal or self._finding(code, every[-1], "views"), performance)
        if self.card.target == "condition" and every:
            import numpy as np

            names = sorted(set().union(*every))
            pooled = np.exp(np.log([[own.get(name, 0) + 1e-3 for name in names] for own in every]).mean(axis=0))
            finding = self._finding(code, dict(zip(names, (pooled / pooled.sum()).tolist(), strict=True)), "visits")
            finding.headline = True
            yield finding

    def _finding(self, code: str, chances: dict[str, float], measured_on: str) -> Finding:
        label, metrics = max(chances, key=chances.__getitem__), self.card.metrics
        figures = metrics.get("visits") if measured_on == "visits" else metrics.get("views", {}).get("recorded")
        record = "It was never evaluated on unseen people."
        if figures:
            own, chance = figures["balanced_accuracy"], 1 / len(figures["confusion"]["truths"])
            record = (
                f"On unseen people its balanced accuracy was {own['value']:.0%} "
                f"({own['low']:.0%} to {own['high']:.0%}), where guessing gives {chance:.0%}."
            )
        caution = "For research, and no diagnosis. " * (self.card.target == "condition")
        return Finding(
            code=code,
            label=label,
            probabilities=chances,
            evidence=f"{caution}The classifier's guess is {in_words(label)}. {record}",
        )

    @cached_property
    def _chances(self) -> Callable[[Performance], dict[str, float]]:
        if self.card.kind != OURS:
            from rehabscope_classifiers.paper.vector import read

            return read(self.folder)
        from rehabscope.networks.inputs import frames_of
        from rehabscope_classifiers.ours.model import Classifier

        classifier = Classifier.read(self.folder)
        return lambda p: classifier.chances(
            p.kinematics, frames_of(p), p.set.exercise.id if p.set.exercise.id in classifier.stages else "any"
        )
