"""Gradient descent on the mean size of an error. Only a trainer may import this."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from rehabscope.errors import BadRequest, NotSetUp
from rehabscope.services import OnProgress
from rehabscope.training import Run
from rehabscope.v1 import Progress

type Rows = NDArray[np.intp]
"""Which of the training examples."""

_WARM_UP = 0.05  # of the steps
_LONGEST_GRADIENT = 1.0  # an LSTM's can explode


class Settings(Protocol):
    @property
    def epochs(self) -> int: ...
    @property
    def batch_size(self) -> int: ...
    @property
    def learning_rate(self) -> float: ...
    @property
    def held_back(self) -> float:
        """The share of the people who are not trained on, and pick the best epoch. With 0 the last is kept."""


@contextmanager
def seeded(run: Run) -> Iterator[np.random.Generator]:
    """Within this, torch's random numbers follow from the run's seed. The caller's are left as they were."""
    on_gpu = torch.device(run.device).type == "cuda"
    if on_gpu and not torch.cuda.is_available():
        raise NotSetUp("CUDA was asked for, but torch finds no GPU. Install its CUDA build, or use --device cpu.")
    with torch.random.fork_rng(range(torch.cuda.device_count()) if on_gpu else []):
        torch.manual_seed(run.seed)
        yield np.random.default_rng(run.seed)


def descend(
    network: torch.nn.Module,
    errors: Callable[[Rows], torch.Tensor],
    people: Sequence[str],
    settings: Settings,
    random: np.random.Generator,
    on_progress: OnProgress,
    anneal: bool,
    *,
    split: tuple[Rows, Rows] | None = None,
    patience: float = math.inf,
) -> float:
    """Train with Adam. `people` has the person of each example, and `errors` runs the network on some examples.

    It stops after `patience` epochs without a better error on the people held back, and returns the best.
    """
    trained, held = split or split_people(people, settings.held_back, random)
    batches = math.ceil(len(trained) / settings.batch_size)
    steps = settings.epochs * batches
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _annealed(step, steps) if anneal else 1)
    least, best, best_epoch = math.inf, None, 0
    for epoch in range(1, settings.epochs + 1):
        network.train()
        for rows in np.array_split(random.permutation(trained), batches):
            optimiser.zero_grad()
            errors(rows).abs().mean().backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(network.parameters(), _LONGEST_GRADIENT, foreach=True)
            optimiser.step()
            schedule.step()
        network.eval()
        if len(held):
            with torch.no_grad():
                error = float(errors(held).abs().mean())
            if error < least:
                least, best, best_epoch = error, deepcopy(network.state_dict()), epoch
            if epoch - best_epoch >= patience:
                break
        on_progress(Progress(stage="Training", fraction=epoch / settings.epochs))
    if best is not None:
        network.load_state_dict(best)
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise BadRequest("Training diverged. Lower the option learning_rate.")
    return least


def split_people(people: Sequence[str], share: float, random: np.random.Generator) -> tuple[Rows, Rows]:
    everybody = sorted(set(people))
    count = min(math.ceil(share * len(everybody)), len(everybody) - 1)
    held = np.isin(people, random.permutation(everybody)[:count])
    return np.flatnonzero(~held), np.flatnonzero(held)


def _annealed(step: int, steps: int) -> float:
    """A linear rise, then half a cosine."""
    return min((step + 1) / (_WARM_UP * steps), (1 + math.cos(math.pi * step / steps)) / 2)
