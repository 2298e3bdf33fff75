"""Which exercise it is, whether it was done correctly, and for research the condition. See docs/recognition.md."""

from pathlib import Path

from rehabscope.cards import read_card
from rehabscope.plugin import Model, hookimpl
from rehabscope.training import Trainable
from rehabscope_classifiers.kinds import NETWORKS, OURS, Kind, Recogniser, Trained

_RECOGNISER, _CONDITION = (Path(__file__).parent / "shipped" / name for name in ("recogniser", "condition"))


@hookimpl
def rehabscope_trainables() -> list[Trainable]:
    return list(map(Kind, (OURS, *NETWORKS)))


@hookimpl
def rehabscope_models() -> list[Model]:
    return [Recogniser(_RECOGNISER, read_card(_RECOGNISER), default=True), Trained(_CONDITION, read_card(_CONDITION))]
