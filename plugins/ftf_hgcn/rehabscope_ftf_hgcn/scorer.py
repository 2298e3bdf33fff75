"""Scores a set with the exported network: the mean over windows that cover it."""

from bisect import bisect_right
from pathlib import Path

import numpy as np

from rehabscope.cards import Card
from rehabscope.networks.runtime import load_network
from rehabscope.networks.scope import seen
from rehabscope.networks.scores import scored
from rehabscope.plugin import Performance
from rehabscope.v1 import Finding, Interval
from rehabscope_ftf_hgcn.fitted import NETWORK, Fitted

GRADES = ("non-proficient", "poor-proficient", "moderate-proficient", "proficient", "high-proficient")
_GRADE_STARTS, _GRADED_SCALE = (10, 15, 30, 45), (0, 50)  # the paper's
_NINE_IN_TEN = 1.645  # standard deviations of a normal error
_BATCH = 64  # windows, so that a long set takes no more memory than a short one


def grade(score: float) -> str:
    """On KIMORE's scale. The paper puts each boundary in two grades; here it is in the higher."""
    return GRADES[bisect_right(_GRADE_STARTS, score)]


def _likely(value: float, card: Card, performance: Performance) -> Interval | None:
    """From the card's error on unseen people, for this exercise and kind of sensor. None if it has none."""
    if card.metrics.get("protocol") != "person" or card.metrics["shuffled"]:
        return None
    views = card.metrics["views"]
    view = "camera" if "camera" in views and not performance.kinematics.body.capture.depth_measured else "recorded"
    figures = views.get(view, {}).get("all", {}).get("exercises", {}).get(performance.set.exercise.id, {})
    if not figures.get("rmse"):
        return None
    reach, (low, high) = _NINE_IN_TEN * figures["rmse"]["value"], card.scale
    return Interval(low=max(value - reach, low), high=min(value + reach, high))


class WindowScorer:
    def __init__(self, folder: Path, card: Card) -> None:
        self._card, self._fitted, self._network = card, Fitted.read(folder), load_network(folder / NETWORK)
        self.scopes = {name: exercise.scope for name, exercise in self._fitted.exercises.items()}

    def judge(self, performance: Performance) -> Finding:
        exercise, joints = self._fitted.exercises[performance.set.exercise.id], self._fitted.joints
        windows = self._fitted.clip(performance).cover()
        outputs = [
            self._network({"windows": batch, "exercise": np.full(len(batch), exercise.number, np.int64)})
            for batch in np.split(windows, range(_BATCH, len(windows), _BATCH))
        ]
        scores, attention = map(np.concatenate, zip(*outputs, strict=True))
        value = min(max(float(exercise.labels.undo(scores).mean()), self._card.scale[0]), self._card.scale[1])
        finding = scored(value, self._card, "The graph network FTF-HGCN", _likely(value, self._card, performance))
        if tuple(self._card.scale) == _GRADED_SCALE:  # the grades mean nothing on another
            finding.label = grade(finding.value)
            finding.evidence += f" Its authors grade that as {finding.label}."
        if exercise.experts:
            finding.exhibits.extend(exercise.experts.exhibits(attention.mean(0), joints, seen(performance, joints)))
        return finding
