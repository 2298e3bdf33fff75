"""A kind of model with its options and device: all that a fit needs besides the samples."""

import dataclasses
import json
import math
import types
import typing
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from rehabscope.errors import BadRequest, NotSetUp
from rehabscope.plugin import Plugins
from rehabscope.training import Trainable

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_IN_WORDS = {bool: "true or false", int: "a whole number", float: "a number"}


@dataclass(frozen=True)
class Recipe:
    trainable: Trainable
    options: Any
    device: str = "cpu"
    target: str = ""  # what a classifier is to tell

    @property
    def augmentations(self) -> Sequence[str]:
        return self.trainable.trainer().augmentations(self.options)

    @property
    def plain_options(self) -> dict[str, Any]:
        """As they read back from JSON."""
        return dict(json.loads(json.dumps(dataclasses.asdict(self.options), default=str)))


def find_recipe(
    plugins: Plugins, kind: str, settings: Sequence[str] = (), device: str = "auto", target: str = ""
) -> Recipe:
    """`settings` are as in `--option`: NAME=VALUE. A family's name stands for its first kind."""
    trainable = _kinds(plugins, kind)[0]
    if target and trainable.task != "classes":
        raise BadRequest(f"The model {trainable.name} is no classifier. Leave out --task.")
    target = target or "exercise" * (trainable.task == "classes")
    return Recipe(trainable, parse_options(trainable.trainer().options, settings), choose_device(device), target)


def find_recipes(
    plugins: Plugins, names: Sequence[str], settings: Sequence[str], device: str, target: str
) -> list[Recipe]:
    """Kinds that are to be compared. A family's name stands for them all, and each takes the options that it has."""
    kinds = list({kind.name: kind for name in names for kind in _kinds(plugins, name)}.values())
    if len({kind.task for kind in kinds}) > 1:
        raise BadRequest("These models learn different things, and cannot be compared. Evaluate them one by one.")
    fields = {kind.name: {field.name for field in dataclasses.fields(kind.trainer().options)} for kind in kinds}
    unknown = {_name_in(setting) for setting in settings} - set().union(*fields.values())
    return [
        find_recipe(plugins, name, [s for s in settings if _name_in(s) in own | unknown], device, target)
        for name, own in fields.items()
    ]


def _kinds(plugins: Plugins, name: str) -> list[Trainable]:
    offered: dict[str, Trainable] = {}
    for _, trainable in plugins.offers("rehabscope_trainables"):
        offered.setdefault(trainable.name, trainable)
    if found := [offered[name]] if name in offered else [kind for kind in offered.values() if kind.family == name]:
        return found
    cure = f"Use one of: {', '.join(sorted(offered))}." if offered else "Install a plugin that has one."
    broken = " `rehabscope models` shows the plugins that failed to load." if plugins.broken else ""
    raise BadRequest(f"There is no trainable model {name!r}. {cure}{broken}")


def _name_in(setting: str) -> str:
    return setting.partition("=")[0].strip().replace("-", "_")


def choose_device(asked: str) -> str:
    if asked not in ("auto", "cpu", "cuda"):
        raise BadRequest("The device must be auto, cpu or cuda.")
    if asked != "cpu" and find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            return "cuda"
    if asked == "cuda":
        raise NotSetUp("torch sees no CUDA device. Install a CUDA build of torch and its driver, or give --device cpu.")
    return "cpu"


def parse_options(options: type[Any], settings: Sequence[str]) -> Any:
    hints = typing.get_type_hints(options)
    names = [field.name for field in dataclasses.fields(options) if field.init]
    values = {}
    for setting in settings:
        name, (_, equals, text) = _name_in(setting), setting.partition("=")
        if name not in names:
            cure = f"Use one of: {', '.join(names)}." if names else "Leave out --option."
            raise BadRequest(f"The model has no option {name!r}. {cure}")
        if not equals:
            raise BadRequest(f"The option {name} has no value. Write --option {name}=VALUE.")
        values[name] = _value(name, text.strip(), hints[name])
    try:
        return options(**values)
    except ValueError as error:
        raise BadRequest(f"The model refuses its options: {str(error).rstrip('.')}. Correct --option.") from None


def _value(name: str, text: str, kind: Any) -> Any:
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        if text.lower() in ("", "none") and types.NoneType in members:
            return None
        return _value(name, text, members[0])
    if origin is typing.Literal:
        if text not in (allowed := {str(member): member for member in members}):
            raise BadRequest(f"The option {name} must be one of: {', '.join(allowed)}.")
        return allowed[text]
    if origin is tuple:
        return tuple(_value(name, item.strip(), members[0]) for item in text.split(",") if item.strip())
    try:
        value = _TRUTHS[text.lower()] if kind is bool else kind(text)
        if kind is not float or math.isfinite(value):
            return value
    except KeyError, ValueError:
        pass
    raise BadRequest(f"The option {name} must be {_IN_WORDS.get(kind, 'of its own kind')}, not {text!r}.")
