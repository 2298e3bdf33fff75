"""Where a model's marks go on the drawing of a body, which faces the reader."""

from dataclasses import dataclass

from rehabscope.joints import both
from rehabscope.v1 import BodyMap, Mark
from rehabscope_gateway.report.wording import listed, title

MARKS = {
    Mark.MARK_ABNORMAL: "abnormal",
    Mark.MARK_BORDERLINE: "borderline",
    Mark.MARK_NORMAL: "normal",
    Mark.MARK_UNSPECIFIED: "not assessed",
}
"""The gravest first."""

# In the units of the drawing in templates/body_map.html: x from the midline to the patient's left, y down.
_LIMBS = {
    "shoulder": (40, 88),
    "elbow": (60, 146),
    "forearm": (68, 171),
    "wrist": (76, 196),
    "hand": (83, 221),
    "hip": (24, 200),
    "knee": (28, 276),
    "ankle": (30, 346),
}
_PLACES = {
    "head": (0, 32),
    "neck": (0, 68),
    "trunk": (0, 132),
    "pelvis": (0, 186),
    **{
        f"{side}_{part}": (sign * x, y)
        for part, (x, y) in _LIMBS.items()
        for side, sign in (("left", 1), ("right", -1))
    },
}
_ALWAYS_DRAWN = both("shoulder", "elbow", "wrist", "hip", "knee", "ankle")


@dataclass(frozen=True)
class Note:
    joints: str
    mark: str
    text: str


def spots(body_map: BodyMap) -> list[tuple[str, str, int, int]]:
    """Name, mark and place. A joint that is marked twice gets the graver mark."""
    marks = dict.fromkeys(_ALWAYS_DRAWN, MARKS[Mark.MARK_UNSPECIFIED])
    marks.update({joint.name: _mark(joint) for joint in reversed(_gravest_first(body_map))})
    return [(title(name), mark, *_PLACES[name]) for name, mark in marks.items() if name in _PLACES]


def notes(body_map: BodyMap) -> list[Note]:
    """Every joint that the model speaks of. Those of which it says the same share a line."""
    alike: dict[tuple[str, str], list[str]] = {}
    for joint in _gravest_first(body_map):
        name = joint.name if joint.name in _PLACES else f"{joint.name} (not on the diagram)"
        alike.setdefault((_mark(joint), joint.note), []).append(name)
    return [Note(title(listed(names)), mark, text) for (mark, text), names in alike.items()]


def _mark(joint: BodyMap.Joint) -> str:
    return MARKS.get(joint.mark, MARKS[Mark.MARK_UNSPECIFIED])


def _gravest_first(body_map: BodyMap) -> list[BodyMap.Joint]:
    return sorted(body_map.joints, key=lambda joint: list(MARKS.values()).index(_mark(joint)))
