"""Trains one autoencoder on the healthy phases of every exercise, and sets its limits on other healthy people."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from rehabscope.networks.descent import Rows, descend, seeded
from rehabscope.networks.examples import Augmenting, check_options
from rehabscope.networks.export import export
from rehabscope.networks.inputs import Scaler
from rehabscope.networks.runtime import load_network
from rehabscope.networks.stored import write_fitted
from rehabscope.training import Run, Sample
from rehabscope_anomaly.paper.autoencoder import NETWORK, mismatch, padded
from rehabscope_anomaly.paper.network import BiLstmAutoencoder
from rehabscope_anomaly.paper.preparation import sequences
from rehabscope_anomaly.paper.split import split

_LEAST_SPREAD = np.array([[0.1, 0.1, 5], [0.1, 0.1, 5], [0.1, 0.1, 0.1]])  # in the units of the features


@dataclass(frozen=True)
class Options:
    units: tuple[int, ...] = (256, 128, 64)  # the paper's, as is the learning rate
    learning_rate: float = 1e-4
    epochs: int = 30  # the paper gives neither this nor the batch size
    batch_size: int = 32
    held_back: float = 0  # the share of the training people who only pick the best epoch; 0 keeps the last
    augment: str = "camera:1"  # so that a depth sensor's reference serves for video too

    def __post_init__(self) -> None:
        check_options(self, shares=("held_back",))
        if min(self.units, default=0) < 1:
            raise ValueError("units must be sizes above 0, such as 256,128,64")


class AutoencoderTrainer(Augmenting):
    options = Options
    paper = None  # its own split is by person

    def fit(self, samples: Sequence[Sample], options: Options, run: Run, folder: Path) -> None:
        people = split(samples, options.augment, run)
        healthy = [each for group in people.learning.values() for each in group]
        repetitions = [[own for phase in sequences(each.limb) for own in phase] for each in healthy]
        scaler = Scaler.of(np.concatenate([each for own in repetitions for each in own]), _LEAST_SPREAD)
        batches = [
            padded(own, e.limb.performance.kinematics.rate_hz, scaler)
            for e, own in zip(healthy, repetitions, strict=True)
        ]
        inputs, lengths = (torch.from_numpy(np.concatenate(part)).to(run.device) for part in zip(*batches, strict=True))
        with seeded(run) as random:
            network = BiLstmAutoencoder(inputs.shape[2], options.units).to(run.device)

            def errors(rows: Rows) -> torch.Tensor:
                steps = lengths[rows.tolist()]
                own = inputs[rows.tolist(), : int(steps.max())]
                squared: torch.Tensor = (network(own, steps) - own) ** 2
                return squared.mean(dim=2).sum(dim=1) / steps

            owners = [each.person for each, own in zip(healthy, repetitions, strict=True) for _ in own]
            descend(network, errors, owners, options, random, run.on_progress, anneal=False)
        export(network, {"sequences": inputs[:2], "lengths": lengths[:2]}, ["redrawn"], folder / NETWORK)
        limits = people.limits(partial(mismatch, load_network(folder / NETWORK), scaler), run)
        write_fitted(folder, {"scaler": asdict(scaler), "limits": limits})


TRAINER = AutoencoderTrainer()
