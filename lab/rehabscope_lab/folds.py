"""Runs the folds of an experiment, here or in several processes."""

import multiprocessing
import signal
import sys
from collections.abc import Sequence
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from rehabscope.cores import allowed_cores
from rehabscope.errors import NotSetUp
from rehabscope.services import OnProgress, ignore
from rehabscope.v1 import Progress
from rehabscope_lab.recipe import Recipe
from rehabscope_lab.splits import Fold


class Experiment[Row](Protocol):
    @property
    def recipe(self) -> Recipe: ...

    def run(self, fold: Fold, on_progress: OnProgress = ignore) -> list[Row]:
        """Fit without the fold's samples, and ask about them."""


def run_folds[Row](experiment: Experiment[Row], folds: Sequence[Fold], jobs: int, on_progress: OnProgress) -> list[Row]:
    if min(jobs, len(folds)) > 1:
        return _in_processes(experiment, folds, min(jobs, len(folds)), on_progress)
    rows = []
    for done, fold in enumerate(folds):

        def report(progress: Progress, done: int = done) -> None:
            stage = f"Fold {done + 1} of {len(folds)}: {progress.stage}"
            on_progress(Progress(stage=stage, fraction=(done + progress.fraction) / len(folds)))

        report(Progress(stage="Fitting"))
        rows += experiment.run(fold, report)
    return rows


def _in_processes[Row](experiment: Experiment[Row], folds: Sequence[Fold], jobs: int, report: OnProgress) -> list[Row]:
    """The processes are started afresh, since neither CUDA nor a thread pool survives a fork."""
    rows: list[Row] = []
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
            rows += result.get()
    return rows


_held: list[Experiment[Any]] = []  # a worker's own, sent once and not with every fold


def _start_worker(experiment: Experiment[Any], threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwind, so that the scratch folder is removed
    experiment.recipe.trainable.trainer()  # loads the libraries that are to be limited
    threadpool_limits(threads)
    _held.append(experiment)


def _work(fold: Fold) -> list[Any]:
    return _held[0].run(fold)
