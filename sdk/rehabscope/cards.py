"""The card of a trained model: card.json in its folder, beside the weights. Nothing in a folder is a pickle."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypedDict, get_args, get_origin, get_type_hints

from rehabscope.errors import UnreadableInput
from rehabscope.findings import abstain
from rehabscope.v1 import Finding

FORMAT_VERSION = 1
FILE_NAME = "card.json"


class Estimate(TypedDict):
    """A figure with its 95% bootstrap interval over people."""

    value: float
    low: float
    high: float


class Scores(TypedDict):
    """A figure is None where it is undefined, as with no answers, or Spearman for a constant."""

    recordings: int
    people: int
    abstained: float  # the share of recordings with no answer; the figures below are of the rest
    mad: Estimate | None
    rmse: Estimate | None
    mape: Estimate | None  # percent
    spearman: Estimate | None
    coverage: Estimate | None  # the share of labels inside the model's 90% intervals
    baseline_mad: Estimate | None  # of the training median, on the same recordings
    baseline_rmse: Estimate | None
    baseline_mape: Estimate | None
    gain: Estimate | None  # baseline_mad - mad


class Results(TypedDict):
    mean: Scores  # over the exercises
    exercises: dict[str, Scores]


class Metrics(TypedDict):
    protocol: str  # "person", where no test person was trained on, or "paper"
    shuffled: bool
    views: dict[str, dict[str, Results]]  # by "recorded", "frontal" or "camera", then by "all" or "patients"


class Conditions(TypedDict):
    """How the training sets of one exercise were done."""

    views: list[str]
    pace_s: list[float]  # of a repetition: the 5th, 50th and 95th percentile
    loads: list[str]
    postures: list[str]


@dataclass(frozen=True)
class Card:
    kind: str  # the `Trainable` that opens it
    name: str  # the model's, as in `--model`
    version: str  # a digest of the weights
    kinematics: int  # the version of the angles that it was fitted on
    exercises: list[str]
    scale: list[float]  # the lowest and highest label
    sources: list[str]  # what recorded the training data, such as "kinect" or "blazepose"
    data: str = ""  # the cohort, with its credit and terms
    people: int = 0
    recordings: int = 0
    conditions: dict[str, Conditions] = field(default_factory=dict)  # by exercise
    options: dict[str, Any] = field(default_factory=dict)
    target: str = ""  # as in `Run.target`
    seed: int = 0
    split: str = ""  # how the metrics were measured
    metrics: dict[str, Any] = field(default_factory=dict)  # a score's are a `Metrics`; empty if not evaluated
    command: str = ""  # the one that rebuilds it
    files: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each file of weights, by its path


def beats_baseline(card: Card, exercise: str = "", view: str = "recorded") -> bool:
    """Whether the card shows less error than a constant's on unseen people, by more than chance would give.

    With no exercise, it is asked of the mean over all of them.
    """
    try:
        results = card.metrics["views"][view]["all"]
        gain = (results["exercises"][exercise] if exercise else results["mean"])["gain"]
        return bool(card.metrics["protocol"] == "person" and not card.metrics["shuffled"] and gain["low"] > 0)
    except KeyError, TypeError:
        return False


def proven(card: Card) -> bool:
    """Whether the model passed its task's test on unseen people. No model is a default without this."""
    return beats_baseline(card) or card.metrics.get("proven") is True


def outdated(card: Card, kinematics: int, code: str) -> Finding | None:
    """The abstention for angles of another version than the model was fitted on, or None."""
    if kinematics == card.kinematics:
        return None
    evidence = f"This model was fitted on angles of version {card.kinematics}, and these are {kinematics}."
    return abstain(code, "other_kinematics", evidence, "Train it again: its card has the command.")


def file_digests(folder: Path) -> dict[str, str]:
    """For `Card.files`: every file in the folder but the card."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / FILE_NAME)
    return {path.relative_to(folder).as_posix(): _digest(path) for path in paths}


def check_files(folder: Path, card: Card) -> None:
    for name, digest in card.files.items():
        try:
            whole = (folder / name).is_file() and _digest(folder / name) == digest
        except OSError:
            whole = False
        if not whole:
            raise UnreadableInput(f"The model's {name} is missing or damaged. Copy the folder again, or train it anew.")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_card(folder: Path, card: Card) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **asdict(card)}, indent=2, ensure_ascii=False)
    (folder / FILE_NAME).write_text(text + "\n", encoding="utf-8")


def read_card(folder: Path) -> Card:
    try:
        fields = json.loads((folder / FILE_NAME).read_bytes())
        if (version := fields.pop("format_version")) != FORMAT_VERSION:
            raise UnreadableInput(
                f"The model is in format {version}, and {FORMAT_VERSION} is known. Upgrade rehabscope."
            )
        card = Card(**fields)
        if not all(_is(getattr(card, name), kind) for name, kind in get_type_hints(Card).items()):
            raise TypeError("a field is of the wrong kind")
        return card
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise UnreadableInput(
            f"The model's {FILE_NAME} is missing or damaged. Give a folder that `rehabscope train` wrote."
        ) from error


def _is(value: object, kind: Any) -> bool:
    """Whether a value from JSON is of a field's type. What a dictionary holds is its reader's affair."""
    if get_origin(kind) is list:
        return isinstance(value, list) and all(_is(each, *get_args(kind)) for each in value)
    return isinstance(value, (int, float) if kind is float else get_origin(kind) or kind)
