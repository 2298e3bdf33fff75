"""Fits one of the paper's networks to each item."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from rehabscope.networks.descent import Rows, descend, seeded
from rehabscope.networks.examples import Augmenting, check_options
from rehabscope.networks.export import export
from rehabscope.networks.stored import write_fitted
from rehabscope.services import OnProgress, share_of
from rehabscope.training import Run, Sample
from rehabscope_fma.learned.examples import PAPER, Examples, examples_of
from rehabscope_fma.learned.networks import NETWORKS


@dataclass(frozen=True)
class Options:
    filters: int = 64  # the paper tried 128 too, and gives none of the rest
    epochs: int = 30
    batch_size: int = 16
    learning_rate: float = 0.001
    held_back: float = 0  # the share of the training people who only pick the best epoch; 0 keeps the last
    augment: str = "none"

    def __post_init__(self) -> None:
        check_options(self, shares=("held_back",))


@dataclass(frozen=True)
class NetworkTrainer(Augmenting):
    kind: str
    options = Options
    paper = PAPER

    def fit(self, samples: Sequence[Sample], options: Options, run: Run, folder: Path) -> None:
        items = dict(examples_of(samples, options.augment, run))
        for name, examples in items.items():
            if examples.item.scores[1:]:
                report = share_of(run.on_progress, examples.item.number, len(items))
                self._train(name, examples, options, run, report, folder / examples.item.network)
        write_fitted(folder, {name: asdict(examples.item) for name, examples in items.items()})

    def _train(self, item: str, examples: Examples, options: Options, run: Run, report: OnProgress, path: Path) -> None:
        inputs = torch.from_numpy(np.stack([pictured.tensor(item, frames) for pictured, frames in examples.attempts]))
        inputs, classes = inputs.to(run.device), torch.from_numpy(examples.classes).to(run.device)
        with seeded(run) as random:
            network = NETWORKS[self.kind](inputs.shape[3], len(examples.item.scores), options.filters).to(run.device)

            def errors(rows: Rows) -> torch.Tensor:
                return torch.nn.functional.cross_entropy(
                    network(inputs[rows.tolist()]), classes[rows.tolist()], reduction="none"
                )

            descend(network, errors, examples.people, options, random, report, anneal=True)
        export(network, {"joints": inputs[:1]}, ["logits"], path)
