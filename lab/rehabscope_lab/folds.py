"""Fits and scores the folds, here or in several processes."""

import multiprocessing
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from threadpoolctl import threadpool_limits

from rehabscope.cards import read_card, write_card
from rehabscope.cores import allowed_cores
from rehabscope.errors import NotSetUp
from rehabscope.plugin import Performance
from rehabscope.services import OnProgress, ignore
from rehabscope.training import Run, Sample
from rehabscope.v1 import Progress
from rehabscope_lab.fitting import Answer, answer, fit
from rehabscope_lab.recipe import Recipe
from rehabscope_lab.splits import Fold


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
        with tempfile.TemporaryDirectory(prefix="rehabscope-") as scratch:
            folder, run = Path(scratch), Run(self.scale, fold.seed, self.recipe.device, on_progress)
            write_card(folder, fit(self.recipe, training, run, folder, self.recipe.trainable.name))
            model = self.recipe.trainable.open(folder, read_card(folder))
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


def run_folds(experiment: Experiment, folds: Sequence[Fold], jobs: int, on_progress: OnProgress) -> list[Prediction]:
    if min(jobs, len(folds)) > 1:
        return _in_processes(experiment, folds, min(jobs, len(folds)), on_progress)
    predictions = []
    for done, fold in enumerate(folds):

        def report(progress: Progress, done: int = done) -> None:
            stage = f"Fold {done + 1} of {len(folds)}: {progress.stage}"
            on_progress(Progress(stage=stage, fraction=(done + progress.fraction) / len(folds)))

        report(Progress(stage="Fitting"))
        predictions += experiment.run(fold, report)
    return predictions


def _exercise(sample: Sample) -> str:
    return sample.performance.set.exercise.id


def _in_processes(experiment: Experiment, folds: Sequence[Fold], jobs: int, report: OnProgress) -> list[Prediction]:
    """The processes are started afresh, since neither CUDA nor a thread pool survives a fork."""
    predictions: list[Prediction] = []
    others = set(multiprocessing.active_children())
    threads = max(allowed_cores() // jobs, 1)
    with multiprocessing.get_context("spawn").Pool(jobs, _start_worker, (experiment, threads)) as pool:
        workers = set(multiprocessing.active_children()) - others
        for done, result in enumerate([pool.apply_async(_work, (fold,)) for fold in folds]):
            report(Progress(stage=f"Fold {done + 1} of {len(folds)}", fraction=done / len(folds)))
            while not result.ready():
                result.wait(0.5)
                if not all(worker.is_alive() for worker in workers):  # a pool would wait for its fold for ever
                    raise NotSetUp("A process that fitted a fold was killed, perhaps for memory. Lower --jobs.")
            predictions += result.get()
    return predictions


_held: list[Experiment] = []  # a worker's own, sent once and not with every fold


def _start_worker(experiment: Experiment, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwind, so that the scratch folder is removed
    experiment.recipe.trainable.trainer()  # loads the libraries that are to be limited
    threadpool_limits(threads)
    _held.append(experiment)


def _work(fold: Fold) -> list[Prediction]:
    return _held[0].run(fold)
