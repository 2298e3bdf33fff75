"""The contract between rehabscope and its plugins.

A plugin is a module named by an entry point in the group `rehabscope`. Its hooks only register
things; the behaviour lives on what they return.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import pluggy
from numpy.typing import NDArray

from rehabscope.linking import Sighting
from rehabscope.motion import Kinematics
from rehabscope.v1 import Exercise, Finding, ModelInfo, Recording, Set

if TYPE_CHECKING:
    from rehabscope.cards import Card
    from rehabscope.training import Trainable

UNKNOWN = "unknown"
"""In place of an exercise's id."""

hookimpl = pluggy.HookimplMarker("rehabscope")
_hookspec = pluggy.HookspecMarker("rehabscope")
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Performance:
    """One set, with the recording and the movement that it comes from."""

    recording_number: int  # from 1, as in Finding.recording
    set_number: int  # from 1, as in Finding.set
    recording: Recording
    set: Set
    kinematics: Kinematics


def about(finding: Finding, performance: Performance) -> Finding:
    """The finding, now marked as being about this set."""
    finding.recording, finding.set = performance.recording_number, performance.set_number
    return finding


class Model(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def score(self, performances: Sequence[Performance], affected_side: str) -> Iterable[Finding]:
        """Judge the sets of one visit that meet `info.needs`. `affected_side` is empty unless the user gave it."""


@runtime_checkable
class Recognising(Protocol):
    """A default model that can label a recording. The first that names an exercise is followed."""

    def recognise(self, kinematics: Kinematics) -> Iterable[Set]:
        """Spans in order, each with the id of its exercise or `UNKNOWN`."""


@runtime_checkable
class Host(Protocol):
    """A default model that lets a clinic's own take over part of its work, so that a visit still has one verdict."""

    def adopting(self, folder: Path, card: "Card") -> Model | None:
        """This model with the proven one in the folder in place of its own parts; None for a kind it cannot use."""


class PoseBackend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def joints(self) -> tuple[str, ...]: ...

    def prepare(self) -> Path:
        """Install what the back end needs, and return where. Nothing else may use the network."""

    def estimate(self, frames: Iterable[tuple[float, NDArray[np.uint8]]]) -> Iterator[list[Sighting]]:
        """Yield the people in each frame. A frame is its time in seconds and an upright RGB picture."""


class Hooks(Protocol):
    @_hookspec
    def rehabscope_models(self) -> Iterable[Model]:
        """The plugin's models."""

    @_hookspec
    def rehabscope_exercises(self) -> Iterable[Exercise]:
        """The plugin's exercises."""

    @_hookspec
    def rehabscope_pose_backends(self) -> Iterable[PoseBackend]:
        """The plugin's pose back ends."""

    @_hookspec
    def rehabscope_trainables(self) -> Iterable["Trainable"]:
        """The kinds of model that the plugin can train, and open from a folder."""


@dataclass
class Plugins:
    """A set of plugins, none of which can break another."""

    broken: dict[str, str] = field(default_factory=dict)  # the cause, by plugin name
    _registry: pluggy.PluginManager = field(default_factory=lambda: pluggy.PluginManager("rehabscope"))

    def __post_init__(self) -> None:
        self._registry.add_hookspecs(Hooks)

    @classmethod
    def installed(cls) -> "Plugins":
        plugins = cls()
        for entry in sorted(entry_points(group="rehabscope"), key=_built_in_first):
            try:  # one at a time: pluggy's own loader stops at the first that fails
                plugins.register(entry.name, entry.load())
            except (Exception, SystemExit) as error:
                plugins.reject(entry.name, error)
        return plugins

    def register(self, name: str, plugin: object) -> None:
        self._registry.register(plugin, name)

    def reject(self, name: str, error: BaseException) -> None:
        self.broken[name] = f"{type(error).__name__}: {error}"
        _log.warning("The plugin %s is left out. %s", name, self.broken[name])

    def offers(self, hook: str) -> Iterator[tuple[str, Any]]:
        """Everything that the plugins return from one of the `Hooks`, each with its plugin's name."""
        for implementation in getattr(self._registry.hook, hook).get_hookimpls():
            try:
                offered = list(implementation.function())
            except (Exception, SystemExit) as error:
                self.reject(implementation.plugin_name, error)
            else:
                yield from ((implementation.plugin_name, item) for item in offered)


def _built_in_first(entry: EntryPoint) -> tuple[bool, str]:
    """Of two that claim a name the first keeps it, so no package can take a built-in's place unnoticed."""
    return not entry.dist or entry.dist.name != "rehabscope", entry.name
