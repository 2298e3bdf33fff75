"""One fit into a folder, and what the model in that folder says of a recording."""

import hashlib
import math
import random
import sys
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from rehabscope.cards import Card, file_digests
from rehabscope.findings import check_finding
from rehabscope.plugin import Model, Performance
from rehabscope.training import Run, Sample
from rehabscope_lab.recipe import Recipe
from rehabscope_scoring.needs import shortfall

CODE = "quality_score"


@dataclass(frozen=True)
class Answer:
    """NaN where the model gave none."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    abstention: str = ""  # its reason


def fit(recipe: Recipe, samples: Sequence[Sample], run: Run, folder: Path, name: str) -> Card:
    """Have the trainer write its weights. The card is returned, for the caller to complete and write."""
    trainer = recipe.trainable.trainer()
    random.seed(run.seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(run.seed)
    trainer.fit(samples, recipe.options, run, folder)
    files = file_digests(folder)
    performances = [sample.performance for sample in samples]
    return Card(
        kind=recipe.trainable.name,
        name=name,
        version=hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:12],
        kinematics=performances[0].kinematics.version,
        exercises=sorted({performance.set.exercise.id for performance in performances}),
        scale=list(run.scale),
        sources=sorted({performance.recording.capture.source for performance in performances}),
        people=len({sample.person for sample in samples}),
        recordings=len(samples),
        options=recipe.plain_options,
        seed=run.seed,
        files=files,
    )


def answer(model: Model, performance: Performance | None) -> Answer:
    """As the scoring service would ask, except that a fault in the model is not caught."""
    if performance is None:
        return Answer(abstention="nothing_to_measure")
    refusal = shortfall(model.info.needs, performance)
    findings = [refusal] if refusal else list(model.score([deepcopy(performance)], ""))
    for finding in findings:
        check_finding(finding)
    of_the_set = [f for f in findings if f.code == CODE and f.HasField("value") and not f.repetition]
    if not of_the_set:
        return Answer(abstention=next((f.abstention.reason for f in findings if f.abstention.reason), "no_finding"))
    score = of_the_set[0]
    if score.HasField("uncertainty"):
        return Answer(score.value, score.uncertainty.low, score.uncertainty.high)
    return Answer(score.value)
