"""The card of a trained model: card.json in its folder, beside the weights. Nothing in a folder is a pickle."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from rehabscope.errors import UnreadableInput

FORMAT_VERSION = 1
FILE_NAME = "card.json"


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
    options: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    split: str = ""  # how the metrics were measured
    metrics: dict[str, Any] = field(default_factory=dict)
    command: str = ""  # the one that rebuilds it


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
        return Card(**fields)
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise UnreadableInput(
            f"The model's {FILE_NAME} is missing or damaged. Give a folder that `rehabscope train` wrote."
        ) from error
