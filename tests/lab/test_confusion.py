import numpy as np
import pytest
from sklearn import metrics

from rehabscope_lab.confusion import NO_ANSWER, Guess, summarise


def test_figures_are_scikit_learns():
    random, names = np.random.default_rng(0), np.array(["a", "b", "c"])
    truth = random.choice(3, 200, p=[0.6, 0.3, 0.1])
    chances = (random.dirichlet([1, 1, 1], 200) + 0.3 * np.eye(3)[truth]).round(1)
    chances /= chances.sum(axis=1, keepdims=True)
    answer = chances.argmax(axis=1)
    guesses = [
        Guess(
            "recorded",
            1,
            1,
            f"P{n % 20}",
            str(n),
            names[truth[n]],
            names[answer[n]],
            "a",
            dict(zip(names, chances[n], strict=True)),
        )
        for n in range(200)
    ]
    expected = {
        "accuracy": metrics.accuracy_score(truth, answer),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, answer),
        "precision": metrics.precision_score(truth, answer, average="macro"),
        "f1": metrics.f1_score(truth, answer, average="macro"),
        "kappa": metrics.cohen_kappa_score(truth, answer),
        "auroc": metrics.roc_auc_score(truth, chances, multi_class="ovr"),
    }
    found = summarise(guesses, 0)

    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert found["confusion"]["counts"] == metrics.confusion_matrix(truth, answer).tolist()


def test_abstention_counts_as_wrong():
    guesses = [Guess("recorded", 1, 1, str(n), str(n), "a", NO_ANSWER if n else "a", "a", {}) for n in range(4)]
    found = summarise(guesses, 0)

    assert (found["accuracy"]["value"], found["abstained"], found["auroc"]) == (0.25, 0.75, None)
