"""Runs a detector over a visit's limbs, and shows each beside the healthy band."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from rehabscope.cards import Card, outdated
from rehabscope.plugin import Performance
from rehabscope.v1 import Abstention
from rehabscope_anomaly.reference.band import Band, curve_of
from rehabscope_anomaly.reference.limbs import Limb, limbs_of
from rehabscope_anomaly.sides.pairing import limb_of
from rehabscope_anomaly.verdicts import CODE, Judgement, Unjudged, Verdict


class Detector(Protocol):
    def band(self, limb: Limb) -> Band | None:
        """Of the healthy people whom the limb would be held against; None if there are none."""

    def verdicts(self, limb: Limb, others: Sequence[Limb]) -> Iterable[Verdict | Unjudged]:
        """For a limb that has a band. `others` are the visit's limbs of the other side, in the same exercise."""


def judge(detector: Detector, card: Card, performances: Sequence[Performance], affected_side: str) -> Judgement:
    if stale := outdated(card, performances[0].kinematics.version, CODE):
        return Judgement(unjudged=[Unjudged(each, stale.evidence, stale.abstention) for each in performances])
    found = [each for performance in performances for each in limbs_of(performance, performances, affected_side)]
    judgement = Judgement(unjudged=[each for each in found if isinstance(each, Unjudged)])
    limbs = [each for each in found if isinstance(each, Limb)]
    for limb in limbs:
        exercise = limb.performance.set.exercise
        if not (band := detector.band(limb)):
            judgement.unjudged.append(_unlike(limb))
            continue
        others = [o for o in limbs if o.side != limb.side and o.performance.set.exercise.id == exercise.id]
        results = list(detector.verdicts(limb, others))
        verdicts = [each for each in results if isinstance(each, Verdict)]
        if limb.far and (limb.setup == "side" or any(verdict.faults for verdict in verdicts)):
            judgement.unjudged.append(_too_far(limb))
        else:
            judgement.verdicts += verdicts
            judgement.unjudged += [each for each in results if isinstance(each, Unjudged)]
            if verdicts:
                judgement.curves[limb.performance, limb.side] = curve_of(limb, band)
    return judgement


def _unlike(limb: Limb) -> Unjudged:
    why = "The healthy people of this reference were not recorded in the way that this patient was."
    advice = f"{limb.performance.set.exercise.filming} Keep the hands apart."
    return Unjudged(limb.performance, why, Abstention(reason="unsupported_view", advice=advice), limb.side)


def _too_far(limb: Limb) -> Unjudged:
    name = f"{limb.side} {limb_of(limb.performance.set.exercise)}"
    why = f"The {name} was the further from the camera, where a weak limb cannot be told from a half-hidden one."
    abstention = Abstention(reason="side_not_measured", advice=f"Film from the front, or from the {limb.side}.")
    return Unjudged(limb.performance, why, abstention, limb.side)
