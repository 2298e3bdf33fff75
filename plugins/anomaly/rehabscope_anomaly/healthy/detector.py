"""The default detector's verdicts, each with its cause in words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rehabscope.angles import joint_of
from rehabscope.geometry import length
from rehabscope.joints import SIDES
from rehabscope.networks.stored import read_fitted
from rehabscope.series import middle
from rehabscope.v1 import Abstention, Exercise
from rehabscope_anomaly.healthy.measures import MEASURE_WORDS, Traces
from rehabscope_anomaly.healthy.norms import Norms
from rehabscope_anomaly.healthy.reach import Reach, intended_reach
from rehabscope_anomaly.reference.band import Band
from rehabscope_anomaly.reference.limbs import Limb, key_of
from rehabscope_anomaly.verdicts import Sign, Unjudged, Verdict

_OTHER_POSTURE = 0.6  # of the upper arm's length: an elbow held this far from the healthy people's is a variant
_FREE_SHOULDER = 2  # times the limit, for the hand's path in a curl: people lift the elbow or rest it on a chair
_OTHER_VIEW = 1.25  # times the limits, from a view in which they were not calibrated
_BEARS_OUT = 3  # an angle's shortfall counts for at most this many times the hand's


@dataclass(frozen=True)
class Group:
    norms: Norms
    limits: dict[str, float]  # by measure, in the standard deviations of `Norms.deviations`
    band: Band


def read(folder: Path) -> HealthyDetector:
    fitted = read_fitted(folder).items()
    return HealthyDetector({key: Group(Norms(**g["norms"]), g["limits"], Band(**g["band"])) for key, g in fitted})


@dataclass(frozen=True)
class HealthyDetector:
    groups: Mapping[str, Group]

    def band(self, limb: Limb) -> Band | None:
        return self.groups[key].band if (key := self._key(limb)) else None

    def verdicts(self, limb: Limb, others: Sequence[Limb]) -> Iterator[Verdict | Unjudged]:
        key, traces, exercise = self._key(limb), Traces.of(limb), limb.performance.set.exercise
        reach = intended_reach(self.groups[key].norms, traces, others)
        signs = _signs(self.groups[key], traces, reach, limb.setup in key.split())
        helped = "The hands were together, so one arm may have lifted the other." * limb.together
        for joint in [*_joints(exercise), *["wrist"] * bool(traces.paths)]:
            remark = f"{reach.caveat * (joint != 'elbow')} {helped}".strip()
            if_normal = reach.unjudged if joint == "shoulder" else None
            for phase, name in enumerate(exercise.phases):
                if found := tuple(signs[joint, phase]):
                    reassurance = f"Within the healthy limits: it {max(found, key=lambda s: 'range' in s.cause).words}."
                    yield Verdict(
                        limb.performance, limb.side, joint, name, found, reassurance, remark, not helped, if_normal
                    )
            if not (signs[joint, 0] or signs[joint, 1]):
                why = "It was hidden or too uncertain for much of each repetition."
                abstention = Abstention(reason="joints_not_seen", advice=exercise.filming)
                yield Unjudged(limb.performance, why, abstention, limb.side, joint)

    def _key(self, limb: Limb) -> str:
        """Angles do not depend on the view, so a limb that has no group of its own is held against the nearest.

        Healthy people raise both arms with the hands apart or joined, and the way that fits better is taken.
        """
        own = limb.performance.set
        ways = (False, True) if own.side not in SIDES or limb.together else (False,)
        for setup in (limb.setup, "front", "oblique", "side", "depth"):
            if keys := [key for way in ways if (key := key_of(own.exercise.id, setup, way)) in self.groups]:
                return min(keys, key=lambda key: _strayed(self.groups[key].norms, limb)) if keys[1:] else keys[0]
        return ""


def _strayed(norms: Norms, limb: Limb) -> float:
    return float(np.nansum(norms.measures(Traces.of(limb)).get("path wrist", 0)))


def _joints(exercise: Exercise) -> list[str]:
    return list(dict.fromkeys(map(joint_of, (*exercise.angles, *exercise.held_angles))))


def _signs(group: Group, traces: Traces, reach: Reach, seen_alike: bool) -> dict[tuple[str, int], list[Sign]]:
    """By joint and phase."""
    limb, values, signs = traces.limb, group.norms.measures(traces), defaultdict(list)
    slack = 1 if seen_alike else _OTHER_VIEW
    severities = {
        name: z / (slack * group.limits[name]) for name, z in group.norms.deviations(traces, reach.share).items()
    }
    free_shoulder = "shoulder" not in _joints(limb.performance.set.exercise)
    if not seen_alike or (free_shoulder and _other_posture(group.norms, traces)):
        severities = {name: own for name, own in severities.items() if not name.startswith("path")}
    # An elbow that is misplaced, behind a weight say, changes the angles and leaves the hand's way alone.
    unseen = np.full(2, np.nan)
    borne_out = _BEARS_OUT * severities.get("travel wrist", unseen).clip(0) if limb.setup != "depth" else unseen
    for name, own in severities.items():
        kind, _, subject = name.partition(" ")
        joint, cause = "shoulder" if name == "path elbow" else joint_of(subject), MEASURE_WORDS[kind]
        if kind in ("range", "end"):
            own = np.where(borne_out < own, borne_out, own)
        elif kind == "path" and free_shoulder:
            own = own / _FREE_SHOULDER
        for phase in np.flatnonzero(np.isfinite(own)).tolist():
            healthy = group.norms.expected(name, reach.share)[phase]
            words = _words(kind, joint, values[name][phase], healthy, limb, phase)
            excusable = reach.excusable and cause == "too little range"
            signs[joint, phase].append(Sign(cause, float(own[phase]), words, excusable))
    return signs


def _other_posture(norms: Norms, traces: Traces) -> bool:
    """A curl can be done with the arms held out. The hand's path then differs by design."""
    if "elbow" not in traces.paths:
        return False
    at_rest = middle(np.concatenate([traces.paths["elbow"][0][:, 0], traces.paths["elbow"][1][:, -1]]))
    return bool(length(at_rest - norms.paths["elbow"][0][0]) > _OTHER_POSTURE)


def _words(kind: str, joint: str, value: float, healthy: float, limb: Limb, phase: int) -> str:
    """Each says what its figure is, since the report's tables give the extremes of whole repetitions."""
    if limb.still and MEASURE_WORDS[kind] == "too little range":
        return "hardly moved"
    value, healthy = abs(value), abs(healthy)
    during = f"the {limb.performance.set.exercise.phases[phase]} phase"
    return {
        "range": f"moved through {value:.0f}° in {during}, against {healthy:.0f}° in health",
        "end": f"stopped at {value:.0f}° in {during}, against {healthy:.0f}° in health",
        "held": f"had a median bend of {value:.0f}° over {during}, against {healthy:.0f}° in health",
        "travel": f"covered {value / max(healthy, 0.01):.0%} of the healthy distance",
        "path": f"{'led the elbow' if joint == 'shoulder' else 'strayed'} off the healthy path, on average by "
        f"{value:.0%} of the {'upper ' * (joint == 'shoulder')}arm's length",
        "timing": "moved with an uneven rhythm" if value > 2 * healthy else "moved with an even rhythm",
    }[kind]
