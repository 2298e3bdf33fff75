"""One fit into a folder, and what the model in that folder says of a visit."""

import hashlib
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from rehabscope.cards import Card, Conditions, file_digests, read_card, write_card
from rehabscope.findings import check_finding
from rehabscope.plugin import Model, Performance
from rehabscope.services import OnProgress
from rehabscope.training import Run, Sample
from rehabscope.v1 import Finding, Progress
from rehabscope_lab.recipe import Recipe
from rehabscope_scoring.needs import screened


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
        target=run.target,
        seed=run.seed,
        conditions=_conditions(performances),
        files=files,
    )


@contextmanager
def fitted(recipe: Recipe, samples: Sequence[Sample], run: Run) -> Iterator[Model]:
    """A model that lives in a scratch folder, opened as serving opens it."""
    with tempfile.TemporaryDirectory(prefix="rehabscope-") as scratch:
        folder = Path(scratch)
        write_card(folder, fit(recipe, samples, run, folder, recipe.trainable.name))
        yield recipe.trainable.open(folder, read_card(folder))


def ask(model: Model, performances: Sequence[Performance]) -> list[Finding]:
    """What a model says of one visit. As the scoring service would ask, except that a fault is not caught."""
    accepted, findings = screened(model.info.needs, performances)
    findings += model.score(accepted, "") if accepted else []
    for finding in findings:
        check_finding(finding)
    return findings


def _conditions(performances: Sequence[Performance]) -> dict[str, Conditions]:
    def of(own: list[Performance]) -> Conditions:
        seconds = [r.end_s - r.start_s for p in own for r in p.set.repetitions if not r.partial]
        return Conditions(
            views=sorted({p.set.view or "depth sensor" for p in own}),
            pace_s=np.quantile(seconds, [0.05, 0.5, 0.95]).round(1).tolist() if seconds else [],
            loads=sorted({p.recording.conditions.load or "none stated" for p in own}),
            postures=sorted({p.recording.conditions.posture or "not stated" for p in own}),
        )

    exercises = sorted({performance.set.exercise.id for performance in performances})
    return {name: of([p for p in performances if p.set.exercise.id == name]) for name in exercises}


def make_copies(samples: Sequence[Sample], on_progress: OnProgress) -> None:
    """Ahead of the fit, so that the progress shown is true."""
    for done, sample in enumerate(samples):
        if len(sample.copies):
            on_progress(Progress(stage="Making the copies", fraction=(done + 1) / len(samples)))
