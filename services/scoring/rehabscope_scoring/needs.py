"""Holds each set against what a model declares that it needs."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from rehabscope.angles import in_words
from rehabscope.findings import abstain
from rehabscope.plugin import Performance, about
from rehabscope.relevance import NOT_ASSESSED, knows
from rehabscope.v1 import Finding, Needs

_SEEN_SHARE = 0.8  # of the frames in which the patient is in view
_RATE_SLACK = 0.95  # 29.97 frames a second, sampled for 15, gives 14.985


def screened(needs: Needs, performances: Sequence[Performance]) -> tuple[list[Performance], list[Finding]]:
    """Copies of the sets that a model may be given, so that one which writes harms no other, and the refusals."""
    accepted, refusals = [], []
    for performance in performances:
        if refusal := _shortfall(needs, performance):
            refusals.append(about(refusal, performance))
        else:
            accepted.append(deepcopy(performance))
    return accepted, refusals


def _shortfall(needs: Needs, performance: Performance) -> Finding | None:
    """The abstention that stands in for a model that cannot be given this set, or None if it can."""
    exercise, view, kinematics = performance.set.exercise, performance.set.view, performance.kinematics
    if not knows(needs, exercise):
        evidence = f"This model knows only these exercises: {', '.join(needs.exercises)}."
        return abstain(NOT_ASSESSED, "unsupported_exercise", evidence)
    if needs.views and not kinematics.body.capture.depth_measured and view not in needs.views:
        evidence = f"This model needs a {' or '.join(needs.views)} view, and this one is {view or 'unknown'}."
        return abstain(NOT_ASSESSED, "unsupported_view", evidence, exercise.filming)
    if kinematics.rate_hz < _RATE_SLACK * needs.sample_rate_hz:
        evidence = f"This model needs {needs.sample_rate_hz:g} frames a second, and got {kinematics.rate_hz:.0f}."
        return abstain(NOT_ASSESSED, "low_frame_rate", evidence, "Film at a higher frame rate.")
    frames = kinematics.frames(performance.set.start_s, performance.set.end_s)
    present = (kinematics.body.confidence[frames] > 0).any(axis=1).sum()
    seen = {joint: np.isfinite(kinematics.body.position(joint)[frames, 0]).sum() for joint in needs.joints}
    if unseen := [in_words(joint) for joint, count in seen.items() if not count or count < _SEEN_SHARE * present]:
        evidence = f"This model needs joints that were not in view for long enough: {', '.join(unseen)}."
        return abstain(NOT_ASSESSED, "joints_not_seen", evidence, exercise.filming)
    return None
