"""Trains one of the paper's networks, with its early stopping, its SMOTE and its random search."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

import numpy as np
import optuna
import torch
from imblearn.over_sampling import SMOTE

from rehabscope.errors import BadRequest
from rehabscope.motion import Floats
from rehabscope.networks.descent import Rows, descend, seeded, split_people
from rehabscope.networks.examples import check_options
from rehabscope.networks.export import export
from rehabscope.networks.inputs import Scaler
from rehabscope.networks.stored import write_fitted
from rehabscope.services import share_of
from rehabscope.training import Run, Sample
from rehabscope_classifiers.kinds import PAPER
from rehabscope_classifiers.paper.networks import TUNED, Sizes, network
from rehabscope_classifiers.paper.vector import NETWORK, layout, scaled, vector

_NEIGHBOURS = 5  # SMOTE's own default


@dataclass(frozen=True)
class Options:
    # The paper's, from its section 5.1.
    epochs: int = 450
    patience: int = 30
    batch_size: int = 32
    held_back: float = 0.2  # of the training people; the paper holds back recordings
    smote: bool | None = None  # as in the paper, for the condition alone
    trials: int | None = None  # of the random search, of which the paper ran 150
    # In place of the tuned sizes. A search starts from them, and says what it found in this form.
    layers: int | None = None
    units: int | None = None
    dense_layers: int | None = None
    dense_units: int | None = None
    dropout: float | None = None
    learning_rate: float | None = None
    l2: float | None = None

    def __post_init__(self) -> None:
        check_options(
            self, shares=["held_back", *(name for name in ("dropout", "l2") if getattr(self, name) is not None)]
        )
        if self.trials and not self.held_back:
            raise ValueError("a search needs held_back above 0")


@dataclass(frozen=True)
class _Settings:
    epochs: int
    batch_size: int
    learning_rate: float
    held_back: float = 0


@dataclass(frozen=True, eq=False)
class Examples:
    vectors: Floats
    classes: Rows
    split: tuple[Rows, Rows]  # those trained on, and those held back


@dataclass(frozen=True)
class PaperTrainer:
    kind: str
    options = Options
    paper = PAPER

    def augmentations(self, options: Options) -> Sequence[str]:
        return ()

    def fit(self, samples: Sequence[Sample], options: Options, run: Run, folder: Path) -> None:
        joints, confidences = layout([sample.performance for sample in samples])
        vectors = np.array([vector(sample.performance, joints, confidences) for sample in samples])
        names, classes = np.unique([sample.category for sample in samples], return_inverse=True)
        split = split_people([sample.person for sample in samples], options.held_back, np.random.default_rng(run.seed))
        scaler = Scaler.of(vectors[split[0]], 1e-3)
        examples = Examples(scaled(scaler, vectors), classes, split)
        if run.target == "condition" if options.smote is None else options.smote:
            examples = oversampled(examples, run.seed)
        given = {f.name: value for f in fields(Sizes) if (value := getattr(options, f.name)) is not None}
        sizes = replace(TUNED[self.kind], **given)
        if options.trials:
            sizes = self._searched(examples, sizes, options, run)
            run.note(
                f"The search's best: {' '.join(f'--option {name}={value:g}' for name, value in asdict(sizes).items())}"
            )
        export(
            self._trained(examples, sizes, options, run)[0],
            {"vectors": torch.zeros(1, vectors.shape[1])},
            ["logits"],
            folder / NETWORK,
        )
        fitted = {"joints": joints, "confidences": confidences, "classes": names.tolist(), "sizes": asdict(sizes)}
        write_fitted(folder, fitted | {"scaler": asdict(scaler)})

    def _trained(self, examples: Examples, sizes: Sizes, options: Options, run: Run) -> tuple[torch.nn.Module, float]:
        """With its loss on the people held back."""
        inputs, classes = (torch.from_numpy(each).to(run.device) for each in (examples.vectors, examples.classes))
        with seeded(run) as random:
            model = network(self.kind, inputs.shape[1], int(examples.classes.max()) + 1, sizes).to(run.device)
            first = next(model.parameters())  # the paper puts its penalty on the first layer

            def errors(rows: Rows) -> torch.Tensor:
                loss = torch.nn.functional.cross_entropy(
                    model(inputs[rows.tolist()]), classes[rows.tolist()], reduction="none"
                )
                return loss + sizes.l2 * first.square().sum() if model.training else loss

            settings = _Settings(options.epochs, options.batch_size, sizes.learning_rate)
            loss = descend(
                model,
                errors,
                (),
                settings,
                random,
                run.on_progress,
                False,
                split=examples.split,
                patience=options.patience,
            )
        return model, loss

    def _searched(self, examples: Examples, start: Sizes, options: Options, run: Run) -> Sizes:
        assert options.trials
        trials, widest = options.trials, 512 if "cnn" not in self.kind else 128

        def loss(trial: optuna.Trial) -> float:
            sizes = Sizes(
                trial.suggest_int("layers", 1, max(3, start.layers)),
                trial.suggest_int("units", min(16, start.units), max(widest, start.units)),
                trial.suggest_int("dense_layers", 1, max(4, start.dense_layers)),
                trial.suggest_int("dense_units", min(64, start.dense_units), max(1024, start.dense_units)),
                trial.suggest_float("dropout", 0, max(0.5, start.dropout)),
                trial.suggest_float(
                    "learning_rate", min(1e-4, start.learning_rate), max(1e-2, start.learning_rate), log=True
                ),
                trial.suggest_categorical("l2", sorted({0, 1e-4, 2e-3, start.l2})),
            )
            try:
                return self._trained(
                    examples,
                    sizes,
                    options,
                    replace(run, on_progress=share_of(run.on_progress, trial.number + 1, trials)),
                )[1]
            except BadRequest:  # it diverged
                return np.inf

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(run.seed))
        study.enqueue_trial(asdict(start))
        study.optimize(loss, trials)
        return Sizes(**study.best_params)


def oversampled(examples: Examples, seed: int) -> Examples:
    """From the examples that are trained on alone, so that no made-up one lies next to one that judges the training."""
    trained, held = examples.split
    counts = np.bincount(examples.classes[trained])
    if len(wanted := np.flatnonzero(counts > 1)) < 2:
        return examples
    smote = SMOTE(
        sampling_strategy=dict.fromkeys(wanted.tolist(), counts.max()),
        k_neighbors=min(_NEIGHBOURS, counts[wanted].min() - 1),
        random_state=seed,
    )
    vectors, classes = smote.fit_resample(examples.vectors[trained], examples.classes[trained])
    rows = np.arange(len(classes) + len(held))
    return Examples(
        np.r_[vectors, examples.vectors[held]],
        np.r_[classes, examples.classes[held]],
        (rows[: len(classes)], rows[len(classes) :]),
    )
