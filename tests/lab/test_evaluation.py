from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from rehabscope.errors import BadRequest
from rehabscope_lab.evaluation import evaluate
from rehabscope_lab.plan import Plan


def mean_of(evaluation, view="recorded"):
    return evaluation.metrics["views"][view]["all"]["mean"]


def test_nobody_is_on_both_sides_and_copies_stay_with_their_source(tiny, tiny_plugin, clinic_cohort):
    result = evaluate(tiny("copies=flip,rotate:1"), clinic_cohort, Plan(folds=3, repeats=2))
    folds = sorted({(p.repeat, p.fold) for p in result.predictions})
    for fold, trained in zip(folds, tiny_plugin.FITS, strict=True):
        tested = {p.person for p in result.predictions if (p.repeat, p.fold) == fold}
        assert tested | {sample.person for sample in trained} == set(clinic_cohort.people)
        assert not tested & {sample.person for sample in trained}
        assert all(set(sample.copies) == {"flip", "rotate:1"} for sample in trained)
    assert len(result.predictions) == 2 * len(clinic_cohort.samples)


def test_figures_are_those_of_the_predictions(tiny, kimore):
    result = evaluate(tiny(), kimore, Plan())
    rows = [p for p in result.predictions if p.exercise == "kimore_2"]
    label, value, baseline = np.array([(p.label, p.answer.value, p.baseline) for p in rows]).T
    expected = {
        "mad": np.abs(value - label).mean(),
        "rmse": np.sqrt(((value - label) ** 2).mean()),
        "mape": 100 * (np.abs(value - label) / label).mean(),
        "spearman": spearmanr(value, label).statistic,
        "baseline_mad": np.abs(baseline - label).mean(),
        "coverage": np.mean([p.answer.low <= p.label <= p.answer.high for p in rows]),
    }
    scores = result.metrics["views"]["recorded"]["all"]["exercises"]["kimore_2"]
    assert {name: scores[name]["value"] for name in expected} == pytest.approx(expected, abs=1e-3)
    assert all(scores[name]["low"] < scores[name]["value"] < scores[name]["high"] for name in expected)


def test_random_labels_for_each_person_score_at_chance_by_person_and_well_by_record(tiny, clinic_cohort):
    """A model that only remembers finds the person's other recording, unless the split keeps people apart."""
    recipe, plan = tiny("method=nearest"), Plan(folds=4, repeats=8, shuffled=True)
    assert mean_of(evaluate(recipe, clinic_cohort, plan))["spearman"]["value"] < 0.2
    leaky = evaluate(recipe, clinic_cohort, replace(plan, protocol="paper"))
    assert mean_of(leaky)["spearman"]["value"] > 0.35
    assert "PAPER'S PROTOCOL, not split by person" in leaky.summary()["split"]


def test_same_seed_gives_the_same_figures(tiny, clinic_cohort):
    first, again, other = (evaluate(tiny(), clinic_cohort, Plan(seed=seed)).metrics for seed in (1, 1, 2))
    assert first == again != other


def test_abstentions_are_counted_and_not_scored(tiny, clinic_cohort):
    result = evaluate(tiny("needs_fingers=yes"), clinic_cohort, Plan())
    assert (mean_of(result)["abstained"], mean_of(result)["mad"]) == (1, None)
    assert result.summary()["abstentions"]["recorded"] == {"joints_not_seen": 24}


@pytest.mark.parametrize(
    ("setting", "words"),
    [("depth=3", "no option"), ("epochs=many", "whole number"), ("epochs=0", "at least 1"), ("epochs", "no value")],
)
def test_bad_option_is_named(setting, words, tiny):
    with pytest.raises(BadRequest, match=words):
        tiny(setting)
