"""The orders in which 2D pose tools list their points, and how to tell which one a file uses."""

import numpy as np

from rehabscope.errors import BadRequest, UnreadableInput
from rehabscope.joints import BLAZEPOSE, COCO_17, SIDES, both, hand
from rehabscope.motion import Floats

type Layout = tuple[str | None, ...]
"""A joint for each point; None for a point that is not kept."""


def _by_side(sides: tuple[str, ...], *parts: str) -> Layout:
    return tuple(f"{side}_{part}" for side in sides for part in parts)


_RIGHT_FIRST = SIDES[::-1]
# OpenPose's "neck" is the middle of the shoulders.
_UPPER = ("nose", "spine_shoulder", *_by_side(_RIGHT_FIRST, "shoulder", "elbow", "wrist"))
_LOWER = (*_by_side(_RIGHT_FIRST, "hip", "knee", "ankle"), "right_eye", "left_eye", "right_ear", "left_ear")
_FEET = _by_side(SIDES, "toe", "little_toe", "heel")

LAYOUTS: dict[str, Layout] = {
    "body_25": (*_UPPER, "pelvis", *_LOWER, *_FEET),
    "body_25b": (*COCO_17, "neck", None, *_FEET),
    "coco_17": COCO_17,
    "coco_18": (*_UPPER, *_LOWER),
    "coco_133": (*COCO_17, *_FEET, *[None] * 68, *hand("left"), *hand("right")),
    "halpe_26": (*COCO_17, None, "neck", "pelvis", *both("toe", "little_toe", "heel")),
    "blazepose": BLAZEPOSE,
}

# Points that are close together in any posture and view. In the wrong layout some are a limb apart.
_NEIGHBOURS = (
    *(("nose", eye) for eye in both("eye")),
    *zip(both("ankle"), both("heel"), strict=True),
)
_NEAR = 0.15  # of the person's extent; on real files the right layout gives up to 0.08 and a wrong one 0.28 or more
_CLEARLY_BETTER = 2.0  # how many times further apart the neighbours must be in every other layout
_ENOUGH_SIGHTINGS = 2000


def choose(points: Floats, asked: str) -> Layout:
    """The layout of these sightings, (sightings, points, 2) with NaN where missing."""
    count = points.shape[1]
    candidates = [name for name, layout in LAYOUTS.items() if len(layout) == count]
    if not candidates:
        raise UnreadableInput(f"No known layout has {count} points a person. Export one of {', '.join(LAYOUTS)}.")
    options = " or ".join(f"--layout {name}" for name in candidates)
    named = [name for name in candidates if _letters(name) == _letters(asked)]
    if asked and not named:
        raise BadRequest(f"The file has {count} points a person, which --layout does not match. Give {options}.")
    sample = points[:: len(points) // _ENOUGH_SIGHTINGS + 1]
    (least, best), *others = sorted((_spread(sample, LAYOUTS[name]), name) for name in candidates)
    clear = least < _NEAR and all(spread > _CLEARLY_BETTER * least for spread, _ in others)
    if not named and not clear:
        raise BadRequest(f"The order of the {count} points cannot be told from the body's shape. Give {options}.")
    if named and clear and named != [best] and np.isfinite(_spread(sample, LAYOUTS[named[0]])):
        raise BadRequest(f"The points form a body in the order {best}, not {named[0]}. Give --layout {best}.")
    return LAYOUTS[named[0] if named else best]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _spread(points: Floats, layout: Layout) -> float:
    """How far apart the furthest pair of neighbours usually is, for the person's extent. Infinite with no pair seen."""
    extent = np.hypot(*(np.fmax.reduce(points, 1) - np.fmin.reduce(points, 1)).T)
    extent[extent == 0] = np.nan
    usual = []
    for first, second in _NEIGHBOURS:
        if first in layout and second in layout:
            apart = np.hypot(*(points[:, layout.index(first)] - points[:, layout.index(second)]).T) / extent
            if np.isfinite(apart).any():
                usual.append(float(np.nanmedian(apart)))
    return max(usual, default=np.inf)
