"""What an importer finds in a data set, before any recording is opened."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rehabscope.motion import Track
from rehabscope.v1 import Direction, Exercise, RecordingOptions

HEALTHY = "healthy"
"""The one group whose people are not patients."""

ANY_EXERCISE = Exercise(
    id="any",
    name="Any movement",
    angles=["shoulder_elevation"],
    direction=Direction.DIRECTION_RISES,
    least_excursion_deg=180,  # nothing is counted
    phases=["out", "back"],
    views=["front", "oblique", "side", "back"],
    sample_rate_hz=15,
)
"""What a recording is measured as when a classifier is to name its exercise."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One recording."""

    place: str  # where its owner would look for it: "Line 4 of the manifest", or a path inside the data set
    path: Path
    person: str
    options: RecordingOptions
    label: float | None  # None where the data set gives no score
    parts: Mapping[str, float] = field(default_factory=dict)
    classes: Mapping[str, str] = field(default_factory=dict)  # "movement", "correctness", "affected_side"
    visit: str = ""  # shared by one person's recordings that are assessed together; empty for one on its own
    clinical: Mapping[str, float] = field(default_factory=dict)  # what results are held against, such as "fugl_meyer"
    items: Mapping[str, float] = field(default_factory=dict)  # a form's scores, by item
    second_items: Mapping[str, float] = field(default_factory=dict)  # the same from a second rater
    category: str = ""  # the class that a classifier is to tell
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
    catalogue: Collection[str] = ()  # the ids of the exercises that can be measured


@dataclass(frozen=True)
class Wants:
    """What a task needs of a data set."""

    columns: tuple[str, ...]  # of a manifest
    takes: Callable[[Entry, Listing], Entry | None]  # the recording as the task measures it, if it can use it
    lack: str  # the message when it can use none


def _scored(entry: Entry, listing: Listing) -> Entry | None:
    return None if entry.label is None else entry


SCORES = Wants(
    ("exercise", "label"), _scored, "No recording of the data set has a score. Check that its labels were unpacked too."
)
