"""Which samples are trained on and which are held out, and labels dealt to the wrong people."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold

from rehabscope.training import PaperProtocol, Sample


@dataclass(frozen=True)
class Fold:
    repeat: int  # from 1
    number: int  # from 1
    seed: int
    test: tuple[int, ...]  # places among the samples; all the others are trained on


def by_person(samples: Sequence[Sample], patients: Collection[str], folds: int, seed: int) -> Iterator[tuple[int, ...]]:
    """Each fold's held-out samples. Patients are spread evenly over the folds where there are enough."""
    people = sorted({sample.person for sample in samples})
    ill = [person in patients for person in people]
    splitter = StratifiedKFold if min(sum(ill), len(ill) - sum(ill)) >= folds else KFold
    for _, test in splitter(folds, shuffle=True, random_state=seed).split(people, ill):
        held_out = {people[place] for place in test}
        yield tuple(place for place, sample in enumerate(samples) if sample.person in held_out)


def as_in_paper(samples: Sequence[Sample], paper: PaperProtocol, seed: int) -> Iterator[tuple[int, ...]]:
    """Each exercise's samples are split at random, whoever is in them."""
    by_exercise = defaultdict(list)
    for place, sample in enumerate(samples):
        by_exercise[sample.performance.set.exercise.id].append(place)
    random = np.random.RandomState(seed)
    if paper.folds > 1:
        splitter = KFold(paper.folds, shuffle=True, random_state=random)
    else:
        splitter = ShuffleSplit(1, test_size=paper.test_share, random_state=random)
    tests = [[[places[i] for i in test] for _, test in splitter.split(places)] for places in by_exercise.values()]
    for parts in zip(*tests, strict=True):
        yield tuple(sorted(place for part in parts for place in part))


def label_donors(samples: Sequence[Sample], seed: int) -> list[int]:
    """For each sample, the one whose label it gets when people swap all of their labels at random."""
    random = np.random.default_rng(seed)
    people = sorted({sample.person for sample in samples})
    giver = {person: people[place] for person, place in zip(people, random.permutation(len(people)), strict=True)}
    owned = defaultdict(list)
    for place, sample in enumerate(samples):
        owned[sample.person, sample.performance.set.exercise.id].append(place)
    donors = [0] * len(samples)
    for (person, exercise), places in owned.items():
        donor = giver[person]
        while (donor, exercise) not in owned:  # the cycle ends at the person themselves
            donor = giver[donor]
        for place, given in zip(
            places, np.resize(random.permutation(owned[donor, exercise]), len(places)), strict=True
        ):
            donors[place] = int(given)
    return donors
