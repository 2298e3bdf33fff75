"""Quality scores on the scale of KIMORE's clinicians."""

from pathlib import Path

from rehabscope.cards import read_card
from rehabscope.plugin import Model, hookimpl
from rehabscope.training import Trainable
from rehabscope_quality.lstm import CrossModalLstmKind
from rehabscope_quality.rubric import RubricKind

_SHIPPED: dict[Path, Trainable] = {
    Path(__file__).parent / "rubric" / "kimore": RubricKind(),
    Path(__file__).parent / "lstm" / "kimore": CrossModalLstmKind(),
}


@hookimpl
def rehabscope_trainables() -> list[Trainable]:
    return list(_SHIPPED.values())


@hookimpl
def rehabscope_models() -> list[Model]:
    return [kind.open(folder, read_card(folder)) for folder, kind in _SHIPPED.items()]
