"""Fits one FTF-HGCN to every exercise of a cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from rehabscope.angles import JOINTS_OF
from rehabscope.joints import both
from rehabscope.motion import Floats, Mask
from rehabscope.networks.descent import Rows, descend, seeded
from rehabscope.networks.examples import Augmenting, best_scored, by_exercise, versions
from rehabscope.networks.export import export
from rehabscope.networks.inputs import Scaler
from rehabscope.networks.scope import Scope, seen
from rehabscope.networks.stored import write_fitted
from rehabscope.training import PaperProtocol, Run, Sample
from rehabscope.v1 import Exercise
from rehabscope_ftf_hgcn.attention import Experts
from rehabscope_ftf_hgcn.fitted import NETWORK, Fitted, FittedExercise
from rehabscope_ftf_hgcn.network import FtfHgcn
from rehabscope_ftf_hgcn.options import Options
from rehabscope_ftf_hgcn.topology import BODY_JOINTS, skeleton_of
from rehabscope_ftf_hgcn.windows import CHANNELS, LEAST_SPREAD, Clip, channels

_IN_SKELETON = 0.5  # the share of the training sets that must show a joint
_SCALER_FRAMES = 32  # of each set, so that a long one weighs no more than a short one
_HIDING = (0.2, 1.6)  # a beta distribution of the share of optional joints hidden: mostly none, a ninth on average


class FtfHgcnTrainer(Augmenting):
    options = Options
    paper = PaperProtocol(
        "windows of 100 frames, split 80/20 at random, as by the paper's baselines (it states no split of its own)",
        folds=1,
        window_s=100 / 30,
    )

    def fit(self, samples: Sequence[Sample], options: Options, run: Run, folder: Path) -> None:
        groups = by_exercise(samples)
        fitted = prepare(groups, options, run)
        network = train(samples, fitted, options, run)
        if options.attention:
            for name, own in groups.items():
                fitted.exercises[name] = replace(fitted.exercises[name], experts=_experts(network, fitted, own))
        window = torch.zeros(1, options.frames, len(fitted.joints), CHANNELS)
        inputs = {"windows": window, "exercise": torch.zeros(1, dtype=torch.int64)}
        export(network, inputs, ["score", "attention"], folder / NETWORK)
        write_fitted(folder, asdict(fitted))


def prepare(groups: Mapping[str, Sequence[Sample]], options: Options, run: Run) -> Fitted:
    """The skeleton, scopes and scalers of a training fold."""
    sets = {name: [p for sample in own for p in versions(sample, options.augment)] for name, own in groups.items()}
    scopes = {name: Scope.of(own, _essential(own[0].set.exercise)) for name, own in sets.items()}
    shares = np.max([np.mean([seen(p, BODY_JOINTS) for p in own], axis=0) for own in sets.values()], axis=0)
    skeleton = skeleton_of([joint for joint, share in zip(BODY_JOINTS, shares, strict=True) if share >= _IN_SKELETON])
    exercises = {}
    for number, (name, scope) in enumerate(scopes.items()):
        every = (channels(performance, skeleton, scope.joints) for performance in sets[name])
        rows = np.concatenate([own[np.linspace(0, len(own) - 1, _SCALER_FRAMES).astype(int)] for own in every])
        labels = Scaler.of(np.array([sample.label for sample in groups[name]]), (run.scale[1] - run.scale[0]) / 100)
        exercises[name] = FittedExercise(number, scope, Scaler.of(rows, LEAST_SPREAD), labels)
    return Fitted(list(skeleton.joints), options.window_s, options.frames, exercises)


def train(samples: Sequence[Sample], fitted: Fitted, options: Options, run: Run) -> FtfHgcn:
    """The trained network, on the CPU."""
    exercises = [fitted.exercises[sample.performance.set.exercise.id] for sample in samples]
    clips = [[fitted.clip(performance) for performance in versions(sample, options.augment)] for sample in samples]
    optional = np.array([~np.isin(fitted.joints, exercise.scope.joints) for exercise in exercises])
    numbers = torch.tensor([exercise.number for exercise in exercises], device=run.device)
    labels = [e.labels.apply(np.array([sample.label])).item() for e, sample in zip(exercises, samples, strict=True)]
    targets = torch.tensor(labels, device=run.device)

    with seeded(run) as random:
        network = FtfHgcn(skeleton_of(fitted.joints), CHANNELS, len(fitted.exercises), options).to(run.device)

        def errors(rows: Rows) -> torch.Tensor:
            if not network.training:  # held-back people are scored as serving scores them
                whole = [_whole(network, clips[row][0], exercises[row].number)[0] for row in rows]
                return torch.stack(whole) - targets[rows.tolist()]
            windows = torch.from_numpy(_draw([clips[row] for row in rows], optional[rows], random)).to(run.device)
            scores: torch.Tensor = network(windows, numbers[rows.tolist()])[0]
            return scores - targets[rows.tolist()]

        descend(network, errors, [sample.person for sample in samples], options, random, run.on_progress, anneal=True)
    return network.cpu()


def _essential(exercise: Exercise) -> tuple[str, ...]:
    """The joints that a score needs. Wrists and ankles are often lost, so count only where the exercise works them."""
    worked = {part for angle in (*exercise.angles, *exercise.held_angles) for part in JOINTS_OF[angle]}
    return both("shoulder", "elbow", "hip", "knee", *(part for part in ("wrist", "ankle") if part in worked))


def _draw(choices: Sequence[Sequence[Clip]], optional: Mask, random: np.random.Generator) -> Floats:
    """One window of each sample, from any place in any of its versions."""
    windows = np.concatenate([own[int(random.integers(len(own)))].windows(random.random(1)) for own in choices])
    # Feet go missing where the camera stands close. Hiding them at random makes that a poorer clue to the score.
    hidden = optional & (random.random(optional.shape) < random.beta(*_HIDING, (len(optional), 1)))
    return np.where(hidden[:, None, :, None], np.float32(0), windows)


def _whole(network: FtfHgcn, clip: Clip, exercise: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The score and the attention, averaged over a set."""
    windows = torch.from_numpy(clip.cover()).to(network.offset.device)
    with torch.no_grad():
        scores, attention = network(windows, torch.full((len(windows),), exercise, device=windows.device))
    return scores.mean(), attention.mean(0)


def _experts(network: FtfHgcn, fitted: Fitted, samples: Sequence[Sample]) -> Experts:
    best = [sample.performance for sample in best_scored(samples)]
    number = fitted.exercises[best[0].set.exercise.id].number
    return Experts.of(np.stack([_whole(network, fitted.clip(p), number)[1].numpy() for p in best]), fitted.joints)
