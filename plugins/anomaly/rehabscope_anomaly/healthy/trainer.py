"""Fits the default detector: the healthy people's norms, and limits from people whom the norms have not seen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from rehabscope.networks.examples import Augmenting, check_options
from rehabscope.networks.stored import write_fitted
from rehabscope.training import Run, Sample
from rehabscope_anomaly.healthy.detector import Group
from rehabscope_anomaly.healthy.measures import Traces
from rehabscope_anomaly.healthy.norms import Norms
from rehabscope_anomaly.reference.band import Band
from rehabscope_anomaly.reference.cohort import Healthy, healthy_groups, people_of

_PARTS = 5  # of the people; each is held against norms from the others
_LEAST_LIMIT = 3.0  # standard deviations. A few dozen people cannot show how rare anything beyond is.
_MOST_LIMIT = 6.0  # what lies beyond in a healthy person is a sensor's glitch, which a set's median removes


@dataclass(frozen=True)
class Options:
    augment: str = "camera:1"  # so that a depth sensor's reference serves for video too
    beyond: float = 0.005  # the share of unseen healthy people's phases that may pass each limit

    def __post_init__(self) -> None:
        check_options(self, shares=("beyond",))


class HealthyTrainer(Augmenting):
    options = Options
    paper = None

    def fit(self, samples: Sequence[Sample], options: Options, run: Run, folder: Path) -> None:
        groups = healthy_groups(samples, options.augment, run)
        write_fitted(folder, {key: asdict(_fit(group, options.beyond)) for key, group in groups.items()})


def _fit(group: Sequence[Healthy], beyond: float) -> Group:
    people, traces = people_of(group), [(each.person, Traces.of(each.limb)) for each in group]
    norms, unseen = Norms.of([own for _, own in traces]), defaultdict[str, list[float]](list)
    for held_out in (people[part::_PARTS] for part in range(_PARTS)):
        others = Norms.of([own for person, own in traces if person not in held_out])
        for own in (own for person, own in traces if person in held_out):
            for measure, deviations in others.deviations(own).items():
                unseen[measure] += deviations[np.isfinite(deviations)].tolist()

    def limit(deviations: Sequence[float]) -> float:
        return float(np.quantile(deviations or [0], 1 - beyond).clip(_LEAST_LIMIT, _MOST_LIMIT))

    # One measure's tail rests on a handful of sets, so its limit is drawn halfway to that of all the measures.
    shared = limit([deviation for own in unseen.values() for deviation in own])
    limits = {measure: round((limit(unseen[measure]) + shared) / 2, 2) for measure in norms.centres}
    return Group(norms, limits, Band.of([each.limb for each in group], len(people)))


TRAINER = HealthyTrainer()
