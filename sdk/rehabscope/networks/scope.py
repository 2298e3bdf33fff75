"""What a trained model was fitted for, learned from its training sets. Outside that it abstains."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rehabscope.angles import in_words
from rehabscope.errors import NothingToMeasure
from rehabscope.findings import abstain
from rehabscope.geometry import length
from rehabscope.joints import LIMBS
from rehabscope.motion import Mask
from rehabscope.networks.inputs import paths
from rehabscope.plugin import Performance
from rehabscope.v1 import Finding

# Chosen, not fitted. Gaps are bridged, and a depth camera loses a limb for part of most sets.
_SEEN_SHARE = 0.25  # of a set's frames
_USUAL_SHARE = 0.95  # of the training sets
_RARE_SHARE = 0.05  # of the training sets; a stray view among them does not teach that view
_SLACK = 0.5  # of the shortest and the stillest training set


def seen(performance: Performance, joints: Sequence[str]) -> Mask:
    """Which of these joints show for long enough to be followed."""
    found = np.isfinite(paths(performance, joints)[..., 0])
    return np.asarray(found.sum(axis=0) > _SEEN_SHARE * len(found))


def usually_seen(performances: Sequence[Performance], joints: Sequence[str]) -> list[str]:
    share = np.mean([seen(performance, joints) for performance in performances], axis=0)
    return [joint for joint, own in zip(joints, share, strict=True) if own >= _USUAL_SHARE]


@dataclass(frozen=True)
class Scope:
    """For one exercise. It holds plain values, to be stored as JSON."""

    setups: list[str]  # each a source and a view, such as "kinect 3D" or "camera front"
    joints: list[str]  # that must be seen
    least_s: float
    least_travel_m: float

    @classmethod
    def of(cls, performances: Sequence[Performance], joints: Sequence[str]) -> Self:
        """Of `joints`, those that nearly every training set shows are required."""
        if not (required := usually_seen(performances, joints)):
            raise NothingToMeasure(
                f"No joint that the model uses shows in most recordings of {performances[0].set.exercise.id}. "
                "Leave out those in which the patient is hidden."
            )
        setups = Counter(map(_setup, performances))
        whole = [performance for performance in performances if seen(performance, required).all()]
        return cls(
            setups=sorted(name for name, count in setups.items() if count >= _RARE_SHARE * setups.total()),
            joints=required,
            least_s=round(_SLACK * min(each.set.end_s - each.set.start_s for each in performances), 1),
            least_travel_m=round(_SLACK * min((_travel_m(each) for each in whole), default=0), 3),
        )

    def refusal(self, performance: Performance, code: str) -> Finding | None:
        """The abstention that this set gets in place of the finding `code`, or None if it is within the scope."""
        filming, setup = performance.set.exercise.filming, _setup(performance)
        source = setup.rpartition(" ")[0]
        if source not in (sources := sorted({each.rpartition(" ")[0] for each in self.setups})):
            why = f"This model was fitted on {' or '.join(sources)} recordings, and this is a {source} recording."
            advice = "Record with that sensor, or fit the model to your own with `rehabscope train`."
            return abstain(code, "unsupported_sensor", why, advice)
        if setup not in self.setups:
            views = " or ".join(sorted({each.rpartition(" ")[2] for each in self.setups if each.startswith(source)}))
            why = f"This model was fitted on a {views} view, and this one is {setup.rpartition(' ')[2]}."
            return abstain(code, "unsupported_view", why, f"For a score, film a {views} view.")
        if performance.set.end_s - performance.set.start_s < self.least_s:
            why = "The set is much shorter than any that this model was fitted on."
            return abstain(code, "too_short", why, "Record the whole set, with all its repetitions.")
        found = seen(performance, self.joints)
        if unseen := [in_words(joint) for joint, own in zip(self.joints, found, strict=True) if not own]:
            why = f"This model needs joints that were not in view for long enough: {', '.join(unseen)}."
            return abstain(code, "joints_not_seen", why, filming)
        if _travel_m(performance) < self.least_travel_m:
            why = "The patient moved much less than anybody that this model was fitted on."
            return abstain(code, "too_little_movement", why, "Check that the recording shows the exercise.")
        return None


def _setup(performance: Performance) -> str:
    capture = performance.kinematics.body.capture
    return f"{capture.source} 3D" if capture.depth_measured else f"camera {performance.set.view or 'unknown'}"


def _travel_m(performance: Performance) -> float:
    """How far the joint that moves most is from its mean place, as a root mean square."""
    spread = np.ma.masked_invalid(paths(performance, LIMBS)).std(axis=0).filled(0)
    return float(length(spread).max())
