"""What an importer finds in a data set, before any recording is opened."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rehabscope.motion import Track
from rehabscope.v1 import RecordingOptions

HEALTHY = "healthy"
"""The one group whose people are not patients."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One recording."""

    place: str  # where its owner would look for it: "Line 4 of the manifest", or a path inside the data set
    path: Path
    person: str
    options: RecordingOptions
    label: float | None  # None where the data set gives no score
    parts: Mapping[str, float] = field(default_factory=dict)
    classes: Mapping[str, str] = field(default_factory=dict)  # such as "movement" and "correctness"
    read: Callable[[Path], list[Track]] | None = None  # for a layout that the pose service does not read


@dataclass(frozen=True, eq=False)
class Listing:
    entries: Sequence[Entry]
    scale: tuple[float, float]
    credit: str  # with the terms of use
    groups: Mapping[str, str] = field(default_factory=dict)  # by person
    ages: Mapping[str, float] = field(default_factory=dict)  # by person, in years
    left_out: Mapping[str, str] = field(default_factory=dict)  # the reason, by place
    mendable: bool = False  # whether its user can repair a bad recording, which then stops the work
