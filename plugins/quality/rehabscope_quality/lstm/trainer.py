"""Fits one LSTM to each exercise of a cohort, as the paper does."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch

from rehabscope.errors import NothingToMeasure
from rehabscope.joints import LIMBS
from rehabscope.networks.descent import Rows, descend, seeded
from rehabscope.networks.examples import Augmenting, by_exercise, check_options, versions
from rehabscope.networks.export import export
from rehabscope.networks.inputs import Scaler
from rehabscope.networks.scope import Scope, usually_seen
from rehabscope.networks.stored import write_fitted
from rehabscope.services import share_of
from rehabscope.training import PaperProtocol, Run, Sample
from rehabscope_quality.lstm.features import FEATURES, candidates, sequence
from rehabscope_quality.lstm.fitted import Fitted
from rehabscope_quality.lstm.network import CrossModalLstm


@dataclass(frozen=True)
class Options:
    # The paper's, from its section 4.1.
    batch_size: int = 8
    learning_rate: float = 0.01
    dropout: float = 0.17
    augment: str = "flip,rotate:-1,rotate:1"  # its best; or "none"

    # With the paper's 300 epochs and last state, it does not beat a constant on unseen people by more than chance.
    epochs: int = 20
    mean_state: bool = True  # read the score from the mean of the states, not from the last
    steps: int = 64  # that a set is resampled to. The paper takes every frame, some 700 in KIMORE.
    every_feature: bool = False  # in place of each KIMORE exercise's subset
    held_back: float = 0  # the share of the training people who only pick the best epoch; 0 keeps the last

    def __post_init__(self) -> None:
        check_options(self, shares=("dropout", "held_back"))


class LstmTrainer(Augmenting):
    options = Options
    paper = PaperProtocol(
        "five folds over each exercise's recordings, which hold people out only if each has one, as in KIMORE",
        folds=5,
    )

    def fit(self, samples: Sequence[Sample], options: Options, run: Run, folder: Path) -> None:
        groups = by_exercise(samples)
        fits = {name: prepare(number, own, options, run) for number, (name, own) in enumerate(groups.items(), 1)}
        for name, fitted in fits.items():
            own_run = replace(run, on_progress=share_of(run.on_progress, fitted.number, len(fits)))
            network = train(groups[name], fitted, options, own_run)
            example = torch.zeros(1, fitted.steps, len(fitted.features))
            export(network, {"sequences": example}, ["score"], folder / fitted.network)
        write_fitted(folder, {name: asdict(fitted) for name, fitted in fits.items()})


def prepare(number: int, samples: Sequence[Sample], options: Options, run: Run) -> Fitted:
    """The features, scope and scalers for one exercise of a training fold."""
    sets = [performance for sample in samples for performance in versions(sample, options.augment)]
    exercise, shown = sets[0].set.exercise.id, set(usually_seen(sets, LIMBS))
    names = [name for name in candidates(exercise, options.every_feature) if FEATURES[name].joints <= shown]
    if not names:
        raise NothingToMeasure(
            f"No feature can be measured in most recordings of {exercise}. Film a whole arm or leg, or the trunk."
        )
    scope = Scope.of(sets, [joint for joint in LIMBS if any(joint in FEATURES[name].joints for name in names)])
    rows = np.concatenate([sequence(performance, names, options.steps) for performance in sets])
    inputs = Scaler.of(rows, np.array([FEATURES[name].least_spread for name in names]))
    labels = Scaler.of(np.array([sample.label for sample in samples]), (run.scale[1] - run.scale[0]) / 100)
    return Fitted(number, names, options.steps, scope, inputs, labels)


def train(samples: Sequence[Sample], fitted: Fitted, options: Options, run: Run) -> CrossModalLstm:
    """The trained network, on the CPU. Each copy is an example of its own, with its source's label."""
    examples = [(sample, performance) for sample in samples for performance in versions(sample, options.augment)]
    sequences = torch.from_numpy(np.stack([fitted.sequence(p) for _, p in examples])).to(run.device)
    labels = fitted.labels.apply(np.array([sample.label for sample, _ in examples]))
    targets = torch.tensor(labels, dtype=torch.float32, device=run.device)

    with seeded(run) as random:
        network = CrossModalLstm(len(fitted.features), options.dropout, options.mean_state).to(run.device)

        def errors(rows: Rows) -> torch.Tensor:
            scores: torch.Tensor = network(sequences[rows.tolist()])
            return scores - targets[rows.tolist()]

        people = [sample.person for sample, _ in examples]
        descend(network, errors, people, options, random, run.on_progress, anneal=False)
    return network.cpu()
