"""From a trainer's samples and options to what it learns from."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from rehabscope.errors import BadRequest
from rehabscope.plugin import Performance
from rehabscope.training import Sample

_EXPERT_SHARE, _FEWEST_EXPERTS = 0.2, 3  # 17 of KIMORE's 78 people are experts


def by_exercise(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.performance.set.exercise.id].append(sample)
    return dict(sorted(groups.items()))


def best_scored(samples: Sequence[Sample]) -> list[Sample]:
    """A trainer is not told who is an expert, so these stand for them."""
    count = max(math.ceil(_EXPERT_SHARE * len(samples)), _FEWEST_EXPERTS)
    return sorted(samples, key=lambda sample: -sample.label)[:count]


def augmentations(option: str) -> list[str]:
    """The names in an option such as "flip,rotate:1". "none" has none."""
    return [name for name in map(str.strip, option.split(",")) if name not in ("", "none")]


class Augmenting:
    """For a trainer whose options name its copies in `augment`."""

    def augmentations(self, options: Any) -> Sequence[str]:
        return augmentations(options.augment)


def versions(sample: Sample, option: str) -> list[Performance]:
    """The set as it was recorded, then those of its copies that the option names and that could be made."""
    return [sample.performance, *(sample.copies[name] for name in augmentations(option) if name in sample.copies)]


def check_options(options: Any, shares: Sequence[str]) -> None:
    """The numbers named in `shares` must be from 0 to under 1, and every other must be above 0."""
    for field in fields(options):
        value = getattr(options, field.name)
        if field.name in shares:
            if not 0 <= value < 1:
                raise BadRequest(f"The option {field.name} is {value}. Give a share from 0 to under 1.")
        elif type(value) in (int, float) and not 0 < value < float("inf"):
            raise BadRequest(f"The option {field.name} is {value}. Give a number above 0.")
