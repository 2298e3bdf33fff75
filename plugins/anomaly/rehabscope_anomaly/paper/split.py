"""The paper's three groups of healthy people: 55% to learn from, 40% to set the limits, and 5% to check them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rehabscope.errors import BadRequest
from rehabscope.training import Run, Sample
from rehabscope_anomaly.paper.limits import Limits, Mismatch, measured
from rehabscope_anomaly.paper.preparation import JOINTS, joints_used, sequences
from rehabscope_anomaly.reference.band import Band
from rehabscope_anomaly.reference.cohort import Groups, healthy_groups, people_of
from rehabscope_anomaly.sides.pairing import limb_of

_LEARNING_SHARE, _LIMITS_SHARE = 0.55, 0.40


@dataclass(frozen=True)
class Split:
    learning: Groups
    limiting: Groups
    checking: Groups

    def limits(self, mismatch: Mismatch, run: Run) -> dict[str, Any]:
        """By group, as JSON."""
        limits, flagged = {}, []
        for key, group in self.limiting.items():
            band = Band.of([each.limb for each in self.learning[key]], len(people_of(self.learning[key])))
            limits[key] = Limits.of(np.array([measured(each.limb, mismatch) for each in group]), band)
            for each in self.checking[key]:
                used = [JOINTS.index(joint) for joint in joints_used(each.limb.performance.set.exercise)]
                flagged += (
                    (limits[key].excess(measured(each.limb, mismatch))[..., used] >= 1).any(axis=1).ravel().tolist()
                )
        if flagged:
            run.note(f"Of the joints of the 5% of the people who were held back, {np.mean(flagged):.1%} were flagged.")
        return {key: asdict(own) for key, own in limits.items()}


def split(samples: Sequence[Sample], augment: str, run: Run) -> Split:
    """A person has one role in every exercise, since the autoencoder learns them all at once."""
    for exercise in (sample.performance.set.exercise for sample in samples):
        if limb_of(exercise) != "arm" or "trunk" in exercise.angles[0] or "pelvis" in exercise.angles[0]:
            raise BadRequest(f"The paper's detectors judge arms, and not {exercise.id}. Train abnormality for it.")
    groups = {
        key: [each for each in group if all(sequences(each.limb))]
        for key, group in healthy_groups(samples, augment, run).items()
    }
    # Those who did the same exercises are dealt out in turn, so that every exercise gets its shares.
    random, roles = np.random.default_rng(run.seed), dict[str, int]()
    for people in sorted(map(people_of, groups.values()), key=len):
        shares = np.array([_LEARNING_SHARE, _LIMITS_SHARE, 1 - _LEARNING_SHARE - _LIMITS_SHARE]) * len(people)
        for person in random.permutation([person for person in people if person not in roles]).tolist():
            roles[person] = int(np.argmax(shares - np.bincount([roles[p] for p in people if p in roles], minlength=3)))
    parts = [{key: [e for e in group if roles[e.person] == role] for key, group in groups.items()} for role in range(3)]
    usable = [key for key in groups if parts[0][key] and len(parts[1][key]) > 1]
    if not usable:
        raise BadRequest("Too few healthy people show a whole arm and both shoulders. Film from the front.")
    return Split(*({key: part[key] for key in usable} for part in parts))
