"""Scores a clip with a trained folder's trees or networks, without the libraries that trained them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from rehabscope.motion import Floats
from rehabscope.networks.runtime import load_network
from rehabscope.networks.stored import read_fitted
from rehabscope.v1 import Finding
from rehabscope_fma.clips import Clip
from rehabscope_fma.learned.inputs import HAND_ITEMS, Pictured
from rehabscope_fma.sheet import item_finding

_SURE = 0.7  # below this probability, a score is a close call


@dataclass(frozen=True)
class Item:
    """Plain values, to be stored as JSON. With one score it has neither trees nor a network."""

    number: int
    scores: list[int]  # that its training clips had
    exercises: list[str]
    setups: list[str]
    trees: list[dict[str, Any]] = field(default_factory=list)  # XGBoost's, one for each score in turn
    importance: dict[str, float] = field(default_factory=dict)  # each feature's share of the trees' gain

    @property
    def network(self) -> str:
        return f"network_{self.number}.onnx"


def setup_of(clip: Clip) -> str:
    return "depth" if clip.kinematics.body.capture.depth_measured else clip.performance.set.view or "close-up"


class Scorer:
    def __init__(self, folder: Path) -> None:
        self._items = {name: Item(**fields) for name, fields in read_fitted(folder).items()}
        self._networks = {
            n: load_network(folder / i.network) for n, i in self._items.items() if i.scores[1:] and not i.trees
        }

    def items(self, clip: Clip) -> Iterator[Finding]:
        pictured = Pictured(clip)
        for name, item in self._items.items():
            if clip.exercise.id in item.exercises:
                finding = self._refusal(name, pictured) or self._scored(name, pictured)
                finding.side = clip.side
                yield finding

    def _refusal(self, name: str, pictured: Pictured) -> Finding | None:
        item = self._items[name]
        if not item.scores[1:]:
            reason, why = "one_class", f"Every training clip scored {item.scores[0]}, so nothing was learned."
        elif setup_of(pictured.clip) not in item.setups:
            reason, why = "unsupported_view", f"This model was trained on other recordings: {', '.join(item.setups)}."
        elif not pictured.shows(name):
            reason, why = "joints_not_seen", f"The {'hand' if name in HAND_ITEMS else 'arm'} was out of view or hidden."
        else:
            return None
        finding = item_finding(name, None, why)
        finding.abstention.reason = reason
        return finding

    def _scored(self, name: str, pictured: Pictured) -> Finding:
        """The label was the clip's, and so the attempts' probabilities are averaged."""
        item, attempts = self._items[name], pictured.clip.attempts
        if item.trees:
            margins = np.array([tree_margins(item, list(pictured.features(frames).values())) for frames in attempts])
        else:
            (margins,) = self._networks[name](
                {"joints": np.stack([pictured.tensor(name, frames) for frames in attempts])}
            )
        chances = dict(zip(item.scores, softmax(margins, axis=1).mean(axis=0).tolist(), strict=True))
        score = max(chances, key=chances.__getitem__)
        evidence = f"The clinic's model gives {', '.join(f'{own} a chance of {p:.0%}' for own, p in chances.items())}."
        finding = item_finding(name, score, evidence, chances[score] < _SURE)
        finding.probabilities.update({str(own): chance for own, chance in chances.items()})
        return finding


def tree_margins(item: Item, features: list[float]) -> Floats:
    """XGBoost goes left below a split's value, compares in single precision, and keeps a leaf's value in its place."""
    values, margins = np.array(features, np.float32), np.zeros(len(item.scores))
    for number, tree in enumerate(item.trees):
        node = 0
        while tree["left_children"][node] >= 0:
            value = values[tree["split_indices"][node]]
            left = tree["default_left"][node] if np.isnan(value) else value < np.float32(tree["split_conditions"][node])
            node = tree["left_children" if left else "right_children"][node]
        margins[number % len(margins)] += tree["split_conditions"][node]
    return margins
