"""The healthy limbs that a reference is fitted on, without the people who did the exercise in another way."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rehabscope.errors import BadRequest
from rehabscope.networks.examples import by_exercise, versions
from rehabscope.series import middle
from rehabscope.training import Run, Sample
from rehabscope_anomaly.healthy.measures import MEASURE_WORDS, Traces
from rehabscope_anomaly.healthy.norms import Norms
from rehabscope_anomaly.reference.limbs import Limb, limbs_of

FEWEST_PEOPLE = 5  # with fewer, their spread says little
_OUTLYING = 4.0  # standard deviations of the others, for a person's typical set
_MOST_LEFT_OUT = 0.25  # of the people; the paper left out 7 of 33


@dataclass(frozen=True, eq=False)
class Healthy:
    person: str
    limb: Limb


type Groups = dict[str, list[Healthy]]
"""By `Limb.key`."""


def healthy_groups(samples: Sequence[Sample], augment: str, run: Run) -> Groups:
    groups: Groups = {}
    for exercise, own in by_exercise(samples).items():
        outlying = _outlying(_grouped(own, "none"))
        for person, measure in outlying.items():
            run.note(f"Left out of {exercise} as unlike the other healthy people: {person} ({measure}).")
        found = _grouped([sample for sample in own if sample.person not in outlying], augment)
        if not found:
            raise BadRequest(
                f"A reference for {exercise} needs whole repetitions by {FEWEST_PEOPLE} healthy people, filmed alike, "
                "in every training fold. Add people, or name the other exercises with --exercise."
            )
        groups |= found
    return groups


def people_of(group: Sequence[Healthy]) -> list[str]:
    return sorted({each.person for each in group})


def _grouped(samples: Sequence[Sample], augment: str) -> Groups:
    groups = defaultdict(list)
    for sample in samples:
        for performance in versions(sample, augment):
            for limb in limbs_of(performance):
                if isinstance(limb, Limb) and all(limb.phases) and not (limb.still or limb.far):
                    groups[limb.key].append(Healthy(sample.person, limb))
    return {key: group for key, group in sorted(groups.items()) if len(people_of(group)) >= FEWEST_PEOPLE}


def _outlying(groups: Groups) -> dict[str, str]:
    """Each with the measure that sets them furthest from the rest."""
    found = []
    for group in groups.values():
        traces = [(each.person, Traces.of(each.limb)) for each in group]
        for person in people_of(group):
            others = Norms.of([own for name, own in traces if name != person])
            scores = [others.deviations(own) for name, own in traces if name == person]
            for measure in others.centres:
                typical = np.fmax.reduce(middle(np.array([own[measure] for own in scores])))
                if typical > _OUTLYING:
                    found.append((float(typical), person, MEASURE_WORDS[measure.partition(" ")[0]]))
    everybody = len({each.person for group in groups.values() for each in group})
    outlying: dict[str, str] = {}
    for _, person, measure in sorted(found, reverse=True):
        if len(outlying) < min(int(_MOST_LEFT_OUT * everybody), everybody - FEWEST_PEOPLE):
            outlying.setdefault(person, measure)
    return outlying
