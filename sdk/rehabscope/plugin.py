"""The contract between rehabscope and its plugins.

A plugin is a module named by an entry point in the group `rehabscope`. Its hooks only register
things; the behaviour lives on what they return.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import pluggy
from numpy.typing import NDArray

from rehabscope import __version__
from rehabscope.errors import Conflict, NotSetUp
from rehabscope.linking import Sighting
from rehabscope.motion import Kinematics
from rehabscope.v1 import Exercise, Finding, ModelInfo, Recording, Set

if TYPE_CHECKING:
    from rehabscope.cards import Card
    from rehabscope.training import Trainable

API_VERSION = 1
"""It rises only when a plugin written for the last would no longer work.

A plugin states the one that it is written for as `REHABSCOPE_API = 1`. One that states none is written for 1.
"""

BUILT_IN_BACKEND = "blazepose"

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

    def adopting(self, folder: Path, card: Card) -> Model | None:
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
    def rehabscope_trainables(self) -> Iterable[Trainable]:
        """The kinds of model that the plugin can train, and open from a folder."""


@dataclass
class Names:
    """Who holds each name of one kind. The first to claim a name keeps it."""

    kind: str
    holders: dict[str, str] = field(default_factory=dict)

    def claim(self, name: str, claimant: str) -> None:
        if not name or not isinstance(name, str):
            raise Conflict(f"The {self.kind} is empty. Give one, such as 'acme.reach'.")
        if name in self.holders:
            raise Conflict(f"The {self.kind} {name!r} is taken by {self.holders[name]}. Rename or remove one of them.")
        self.holders[name] = claimant


_NAMED_BY = {  # for each hook: what the name of an offer is called, where it is, and the names that no plugin may take
    "rehabscope_models": ("model name", attrgetter("info.name"), ()),
    "rehabscope_exercises": ("exercise id", attrgetter("id"), ()),
    "rehabscope_pose_backends": ("pose back end name", attrgetter("name"), (BUILT_IN_BACKEND,)),
    "rehabscope_trainables": ("trainable name", attrgetter("name"), ()),
}
HOOKS = tuple(_NAMED_BY)


@dataclass
class Plugins:
    """A set of plugins, none of which can break another."""

    broken: dict[str, str] = field(default_factory=dict)  # the cause, by plugin name
    _registry: pluggy.PluginManager = field(default_factory=lambda: pluggy.PluginManager("rehabscope"))
    _names: Names = field(default_factory=lambda: Names("plugin name"))

    def __post_init__(self) -> None:
        self._registry.add_hookspecs(Hooks)

    @classmethod
    def installed(cls) -> Plugins:
        plugins = cls()
        for entry in installed_entries():
            plugins.load(entry)  # one at a time: pluggy's own loader stops at the first that fails
        return plugins

    def load(self, entry: EntryPoint) -> None:
        """Import and register a plugin, or list it as broken. One whose name is taken is never imported."""
        package = entry.dist.name if entry.dist else entry.module
        listed_as = f"{entry.name} (from {package})" if entry.name in self._names.holders else entry.name
        try:
            self._names.claim(entry.name, f"the package {package}")
            self._admit(entry.name, entry.load())
        except (Exception, SystemExit) as error:
            self.reject(listed_as, error)

    def register(self, name: str, plugin: object) -> None:
        self._names.claim(name, repr(getattr(plugin, "__name__", type(plugin).__name__)))
        self._admit(name, plugin)

    def _admit(self, name: str, plugin: object) -> None:
        if (declared := getattr(plugin, "REHABSCOPE_API", 1)) != API_VERSION:
            raise NotSetUp(
                f"It is written for version {declared!r} of the plugin API, and rehabscope {__version__} has version "
                f"{API_VERSION}. Install releases of the two that match."
            )
        self._registry.register(plugin, name)

    def reject(self, name: str, error: BaseException) -> None:
        cause, earlier = f"{type(error).__name__}: {error}", self.broken.get(name, "")
        if cause not in earlier:
            self.broken[name] = f"{earlier} {cause}".lstrip()
            _log.warning("The plugin %s is left out. %s", name, cause)

    def offers(self, hook: str, names: Names | None = None) -> Iterator[tuple[str, Any]]:
        """What the plugins return from one of the `Hooks`, each with its plugin's name, and no name twice.

        A caller that has more to admit under the same names passes its own `names`.
        """
        kind, name_of, reserved = _NAMED_BY[hook]
        names = names or Names(kind, dict.fromkeys(reserved, "rehabscope itself"))
        for implementation in getattr(self._registry.hook, hook).get_hookimpls():
            plugin = implementation.plugin_name
            try:
                offered = list(implementation.function())
            except (Exception, SystemExit) as error:
                self.reject(plugin, error)
                continue
            for item in offered:
                try:
                    names.claim(name_of(item), f"the plugin {plugin}")
                except (Exception, SystemExit) as error:
                    self.reject(plugin, error)
                else:
                    yield plugin, item


def installed_entries() -> list[EntryPoint]:
    """The built-in ones first, so that no package can take the place of one unnoticed."""
    return sorted(entry_points(group="rehabscope"), key=lambda entry: (not is_built_in(entry), entry.name))


def is_built_in(entry: EntryPoint) -> bool:
    return bool(entry.dist and entry.dist.name == "rehabscope")
