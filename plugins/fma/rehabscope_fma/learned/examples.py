"""From a clinic's scored clips to each item's examples."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rehabscope.errors import BadRequest
from rehabscope.joints import SIDES
from rehabscope.networks.examples import versions
from rehabscope.training import PaperProtocol, Run, Sample
from rehabscope_fma.clips import Clip
from rehabscope_fma.learned.inputs import Pictured
from rehabscope_fma.learned.scorer import Item, setup_of

PAPER = PaperProtocol("each movement's clips are split at random, whoever is in them, into ten folds", folds=10)
_RARE = 5  # clips


@dataclass(frozen=True, eq=False)
class Examples:
    """One for each attempt, with its clip's score."""

    item: Item
    attempts: list[tuple[Pictured, slice]]
    people: list[str]
    classes: NDArray[np.int64]  # places in `item.scores`


def examples_of(samples: Sequence[Sample], augment: str, run: Run) -> Iterator[tuple[str, Examples]]:
    rows = defaultdict(list)
    for sample in samples:
        for performance in versions(sample, augment):
            side = performance.set.side
            for pictured in (Pictured(Clip(performance, each)) for each in ([side] if side in SIDES else SIDES)):
                for item in filter(pictured.shows, sample.parts):
                    rows[item].append((sample, pictured, round(sample.parts[item])))
    if not rows:
        raise BadRequest("No scored clip shows the arm or the hand that its items need. Film them again.")
    for number, (item, own) in enumerate(sorted(rows.items()), 1):
        counts = Counter(score for _, score in {(sample, score) for sample, _, score in own})
        scores = sorted(counts)
        absent = [
            f"none scored {score}, so it never gives that"
            for score in range(round(run.scale[1]) + 1)
            if score not in counts
        ]
        if remarks := absent + [f"only {n} scored {score}" for score, n in sorted(counts.items()) if n < _RARE]:
            run.note(f"Of the clips of item {item}, {'; '.join(remarks)}.")
        clips = [pictured.clip for _, pictured, _ in own]
        described = Item(number, scores, sorted({c.exercise.id for c in clips}), sorted(set(map(setup_of, clips))))
        attempts = [
            (sample.person, (pictured, frames), score)
            for sample, pictured, score in own
            for frames in pictured.clip.attempts
        ]
        people, inputs, labels = map(list, zip(*attempts, strict=True))
        yield item, Examples(described, inputs, people, np.searchsorted(scores, labels))
