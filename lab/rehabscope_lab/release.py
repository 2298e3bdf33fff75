"""A model fitted on a whole cohort, as a folder with its card."""

import json
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rehabscope.cards import FILE_NAME, Card, read_card, write_card
from rehabscope.errors import BadRequest, UnreadableInput
from rehabscope.files import staged
from rehabscope.services import OnProgress, ignore
from rehabscope.training import Run
from rehabscope.v1 import Progress
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.evaluation import task_of
from rehabscope_lab.fitting import ask, fit, make_copies
from rehabscope_lab.importers import IMPORTERS
from rehabscope_lab.recipe import Recipe
from rehabscope_lab.results import FORMAT_VERSION, subject

_DIFFERENCES = {
    "kind": "another kind of model",
    "target": "another task",
    "options": "other options",
    "cohort": "other recordings or labels",
    "kinematics": "another version of the angles",
}


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise BadRequest(f"{name!r} cannot name a model. Give --name up to 64 letters, digits, dots and dashes.")
    return name


@contextmanager
def model_folder(out: Path, replacing: bool) -> Iterator[Path]:
    """A scratch folder whose files become the model in `out` if the block succeeds. Other files there are kept."""
    if (out / FILE_NAME).exists() and not replacing:
        raise BadRequest("The output folder already holds a model. Choose another, or add --replace.")
    with staged(out) as scratch:
        yield scratch
        if not replacing and (taken := [file.name for file in scratch.iterdir() if (out / file.name).exists()]):
            raise BadRequest(f"The output folder already holds {taken[0]}. Choose another, or add --replace.")
        with suppress(UnreadableInput):  # there is no earlier model, or its files are not known
            earlier = {name.split("/")[0] for name in read_card(out).files} if replacing else set()
            for file in out.iterdir():
                if file.name in earlier:
                    shutil.rmtree(file) if file.is_dir() else file.unlink()


def read_evaluation(path: Path) -> dict[str, Any]:
    """The summary in an evaluation.json, if its figures are fit for a card."""
    try:
        summary = dict(json.loads((path / "evaluation.json" if path.is_dir() else path).read_bytes()))
        whole = summary["format_version"] == FORMAT_VERSION and {*_DIFFERENCES, "split", "plan"} <= summary.keys()
        honest = summary["metrics"]["protocol"] == "person" and not summary["metrics"]["shuffled"]
    except OSError, ValueError, TypeError, KeyError, RecursionError:
        whole = honest = False
    if not whole:
        raise UnreadableInput("The file of --metrics is missing or damaged. Give one that `rehabscope evaluate` wrote.")
    if not honest:
        raise BadRequest("A card's metrics are by person, with true labels. Evaluate without --protocol or shuffling.")
    return summary


def train(
    recipe: Recipe,
    cohort: Cohort,
    folder: Path,
    name: str,
    *,
    seed: int = 0,
    evaluation: Mapping[str, Any] | None = None,
    command: str = "",
    on_progress: OnProgress = ignore,
    note: Callable[[str], None] = Run.note,
) -> Card:
    """Write the weights and the card into an empty folder. `evaluation` is an `Evaluation.summary()`."""
    for key, value in subject(recipe, cohort).items():
        if evaluation and evaluation[key] != value:
            raise BadRequest(f"The metrics were measured with {_DIFFERENCES[key]}. Evaluate again, or drop --metrics.")
    cohort = cohort.with_copies(recipe.augmentations)
    samples = task_of(recipe).teaching(cohort)
    make_copies(samples, on_progress)
    on_progress(Progress(stage="Fitting", fraction=0))
    card = replace(
        fit(recipe, samples, Run(cohort.scale, seed, recipe.device, on_progress, note, recipe.target), folder, name),
        data=cohort.credit,
        split=evaluation["split"] if evaluation else "Not evaluated.",
        metrics=dict(evaluation["metrics"]) if evaluation else {},
        command=command,
    )
    write_card(folder, card)
    ask(recipe.trainable.open(folder, read_card(folder)), [samples[0].performance])  # or it is not kept
    return card


def command_line(kind: str, specs: Sequence[str], options: Sequence[tuple[str, object]]) -> str:
    """The command that trains a model again, with stand-ins for the paths. A sequence repeats its option."""
    words = ["rehabscope", "train", kind]
    for importer in (spec.partition(":")[0] for spec in specs):
        words += ["--dataset", f"{importer}:DIR" if importer in IMPORTERS else "MANIFEST"]
    for option, value in options:
        for item in value if isinstance(value, list | tuple) else [value]:
            words += [option, str(item)] if item != "" else []
    return shlex.join([*words, "--out", "OUT"])
