"""One fold of a model that estimates a score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from rehabscope.plugin import Model, Performance
from rehabscope.services import OnProgress, ignore
from rehabscope.training import Run, Sample
from rehabscope_lab.fitting import ask, fitted
from rehabscope_lab.recipe import Recipe
from rehabscope_lab.splits import Fold

CODE = "quality_score"


@dataclass(frozen=True)
class Answer:
    """NaN where the model gave none."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    abstention: str = ""  # its reason


@dataclass(frozen=True)
class Prediction:
    view: str
    repeat: int
    fold: int
    person: str
    exercise: str
    recording: str  # its place in the data set
    start_s: float
    label: float
    baseline: float  # the median label of this exercise in the training fold
    answer: Answer


@dataclass(frozen=True, eq=False)
class Experiment:
    recipe: Recipe
    scale: tuple[float, float]
    samples: Sequence[Sample]
    places: Sequence[str]  # of each sample
    views: Mapping[str, Mapping[int, Performance | None]]  # by sample; None where the view left nothing to measure
    labels: Mapping[int, Sequence[tuple[float, Mapping[str, float]]]]  # with their parts, for each repeat

    def run(self, fold: Fold, on_progress: OnProgress = ignore) -> list[Prediction]:
        samples = [
            replace(sample, label=label, parts=parts)
            for sample, (label, parts) in zip(self.samples, self.labels[fold.repeat], strict=True)
        ]
        held_out = set(fold.test)
        training = [sample for place, sample in enumerate(samples) if place not in held_out]
        baselines = {
            exercise: median([s.label for s in training if _exercise(s) == exercise] or [s.label for s in training])
            for exercise in set(map(_exercise, samples))
        }
        with fitted(self.recipe, training, Run(self.scale, fold.seed, self.recipe.device, on_progress)) as model:
            return [
                Prediction(
                    view,
                    fold.repeat,
                    fold.number,
                    samples[place].person,
                    _exercise(samples[place]),
                    self.places[place],
                    samples[place].performance.set.start_s,
                    samples[place].label,
                    baselines[_exercise(samples[place])],
                    answer(model, shown[place]),
                )
                for view, shown in self.views.items()
                for place in fold.test
                if place in shown
            ]


def answer(model: Model, performance: Performance | None) -> Answer:
    if performance is None:
        return Answer(abstention="nothing_to_measure")
    findings = ask(model, [performance])
    of_the_set = [f for f in findings if f.code == CODE and f.HasField("value") and not f.repetition]
    if not of_the_set:
        return Answer(abstention=next((f.abstention.reason for f in findings if f.abstention.reason), "no_finding"))
    score = of_the_set[0]
    if score.HasField("uncertainty"):
        return Answer(score.value, score.uncertainty.low, score.uncertainty.high)
    return Answer(score.value)


def _exercise(sample: Sample) -> str:
    return sample.performance.set.exercise.id
