"""Scores a set with the exported network: the mean over windows that cover it."""

from bisect import bisect_right
from pathlib import Path

import numpy as np

from rehabscope.cards import Card
from rehabscope.networks.runtime import load_network
from rehabscope.networks.scope import seen
from rehabscope.networks.scores import scored
from rehabscope.plugin import Performance
from rehabscope.v1 import Finding
from rehabscope_ftf_hgcn.fitted import NETWORK, Fitted

GRADES = ("non-proficient", "poor-proficient", "moderate-proficient", "proficient", "high-proficient")
_GRADE_STARTS, _GRADED_SCALE = (10, 15, 30, 45), (0, 50)  # the paper's
_BATCH = 64  # windows, so that a long set takes no more memory than a short one


def grade(score: float) -> str:
    """On KIMORE's scale. The paper puts each boundary in two grades; here it is in the higher."""
    return GRADES[bisect_right(_GRADE_STARTS, score)]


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
        finding = scored(float(exercise.labels.undo(scores).mean()), self._card, "The graph network FTF-HGCN")
        if tuple(self._card.scale) == _GRADED_SCALE:  # the grades mean nothing on another
            finding.label = grade(finding.value)
            finding.evidence += f" Its authors grade that as {finding.label}."
        if exercise.experts:
            finding.exhibits.extend(exercise.experts.exhibits(attention.mean(0), joints, seen(performance, joints)))
        return finding
