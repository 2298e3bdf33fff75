"""Fugl-Meyer scores of the upper extremity. See docs/fugl-meyer.md."""

from rehabscope.plugin import Model, hookimpl
from rehabscope.training import Trainable
from rehabscope.v1 import Exercise
from rehabscope_fma.criteria import Criteria
from rehabscope_fma.definitions import movements
from rehabscope_fma.learned import KINDS, Kind


@hookimpl
def rehabscope_exercises() -> list[Exercise]:
    return movements()


@hookimpl
def rehabscope_models() -> list[Model]:
    return [Criteria()]


@hookimpl
def rehabscope_trainables() -> list[Trainable]:
    return list(map(Kind, KINDS))
