"""The figures of a classifier, with bootstrap intervals over people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rehabscope.motion import Floats, Mask
from rehabscope_lab.results import estimate, ratio, weights_of

NO_ANSWER = "no answer"


@dataclass(frozen=True)
class Guess:
    view: str
    repeat: int
    fold: int
    person: str
    recording: str  # its place in the data set
    truth: str
    answer: str  # `NO_ANSWER` counts as wrong
    baseline: str  # the commonest class of the training fold
    probabilities: Mapping[str, float]


def summarise(guesses: Sequence[Guess], seed: int) -> dict[str, Any]:
    """Precision, recall and F1 are means over the classes that occur. Balanced accuracy is that recall."""
    truths = sorted({guess.truth for guess in guesses})
    answers = truths + sorted({guess.answer for guess in guesses} - set(truths))
    weights = weights_of([guess.person for guess in guesses], sorted({guess.person for guess in guesses}), seed)
    truth, answer = (np.equal.outer([getattr(g, side) for g in guesses], answers) for side in ("truth", "answer"))
    right, actual, given = weights @ (truth & answer), weights @ truth, weights @ answer
    total, present = weights.sum(axis=1), actual > 0

    def mean(values: Floats) -> Floats:
        return ratio(np.where(present, np.nan_to_num(values), 0).sum(axis=1), present.sum(axis=1, dtype=float))

    accuracy, chance = right.sum(axis=1) / total, (actual * given).sum(axis=1) / total**2
    baseline = weights @ [guess.baseline == guess.truth for guess in guesses] / total
    chances = np.array([[guess.probabilities.get(name, 0) for name in truths] for guess in guesses])
    aurocs = np.ma.masked_invalid([auroc(own, truth[:, place], weights) for place, own in enumerate(chances.T)])
    figures = {
        "accuracy": accuracy,
        "balanced_accuracy": mean(ratio(right, actual)),
        "precision": mean(ratio(right, given)),
        "recall": mean(ratio(right, actual)),
        "f1": mean(ratio(2 * right, actual + given)),
        "kappa": ratio(accuracy - chance, 1 - chance),
        "auroc": np.ma.filled(aurocs.mean(axis=0), np.nan) if chances.any() else np.full(1, np.nan),
        "baseline_accuracy": baseline,
        "gain": accuracy - baseline,
    }
    return {
        "recordings": len({guess.recording for guess in guesses}),
        "abstained": round(sum(guess.answer == NO_ANSWER for guess in guesses) / len(guesses), 4),
        **{name: estimate(values) for name, values in figures.items()},
        "confusion": {
            "truths": truths,
            "answers": answers,
            "counts": (truth.T.astype(int) @ answer)[: len(truths)].tolist(),
        },
    }


def auroc(score: Floats, positive: Mask, weights: Floats) -> Floats:
    """In each draw, the chance that a positive case scores above a negative one."""
    values, places = np.unique(score, return_inverse=True)
    high, low = np.zeros((2, len(values), len(weights)))
    np.add.at(high, places[positive], weights.T[positive])
    np.add.at(low, places[~positive], weights.T[~positive])
    return ratio((high * (low.cumsum(axis=0) - low / 2)).sum(axis=0), high.sum(axis=0) * low.sum(axis=0))


def commonest(classes: Sequence[str]) -> str:
    return max(sorted(set(classes)), key=classes.count, default="")
