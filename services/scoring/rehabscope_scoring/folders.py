"""Trained models that an operator put in `REHABSCOPE_MODELS_DIR`, a folder each."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rehabscope.cards import FILE_NAME, Card, check_files, outdated, proven, read_card
from rehabscope.errors import NotSetUp
from rehabscope.plugin import Model, Performance, Plugins, about
from rehabscope.relevance import NOT_ASSESSED
from rehabscope.training import Trainable
from rehabscope.v1 import Finding, ModelInfo

VARIABLE = "REHABSCOPE_MODELS_DIR"


def admit_folders(plugins: Plugins, admit: Callable[[Carded], None]) -> None:
    """Hand each folder's model to `admit`. One that fails is listed among the broken plugins."""
    if not (root := os.environ.get(VARIABLE)):
        return
    kinds: dict[str, Trainable] = {kind.name: kind for _, kind in plugins.offers("rehabscope_trainables")}
    try:
        folders = sorted(filter(Path.is_dir, _visible(Path(root))))
        if (Path(root) / FILE_NAME).exists():
            folders = [Path(root)]
    except OSError as error:
        plugins.reject(VARIABLE, NotSetUp(f"The folder cannot be read ({error.strerror}). Correct or unset it."))
        return
    for folder in folders:
        try:
            if any(_visible(folder)):  # one that is still being trained holds only its hidden scratch folder
                admit(_open(folder, kinds))
        except (Exception, SystemExit) as error:
            plugins.reject(f"{folder.name} (a model folder)", error)


def _visible(folder: Path) -> Iterator[Path]:
    return (path for path in folder.iterdir() if not path.name.startswith(".") and path.name != "lost+found")


def _open(folder: Path, kinds: Mapping[str, Trainable]) -> Carded:
    card = read_card(folder)
    if card.kind not in kinds:
        raise NotSetUp(f"No installed plugin opens models of the kind {card.kind!r}. Install the one that trained it.")
    check_files(folder, card)
    return Carded(kinds[card.kind].open(folder, card), folder, card)


@dataclass(frozen=True)
class Carded:
    """A model held to its card, whatever its plugin says."""

    model: Model
    folder: Path
    card: Card

    @property
    def info(self) -> ModelInfo:
        info = ModelInfo()
        info.CopyFrom(self.model.info)
        info.name, info.version = self.card.name, self.card.version
        info.default = info.default and proven(self.card)
        return info

    def score(self, performances: Sequence[Performance], affected_side: str) -> Iterable[Finding]:
        """Which version of the angles the signal service makes is known only when they arrive."""
        for performance in performances:
            if refusal := outdated(self.card, performance.kinematics.version, NOT_ASSESSED):
                yield about(refusal, performance)
        if fitting := [p for p in performances if p.kinematics.version == self.card.kinematics]:
            yield from self.model.score(fitting, affected_side)
