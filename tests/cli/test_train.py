"""From a clinic's manifest to a model that `assess` serves."""

import csv
import json
import subprocess
import sys

import pytest

SERVES_WITHOUT_TORCH = """
import sys, rehabscope_local
findings = rehabscope_local.assess(sys.argv[1], exercise="shoulder_abduction", side="both", models=["ours"]).findings
assert not {"torch", "sklearn"} & sys.modules.keys()
print(findings[0].value)
"""


@pytest.mark.parametrize(
    ("kind", "options"),
    [("quality", ()), ("ftf_hgcn", ("--option", "epochs=30")), ("cross_modal_lstm", ())],
)
def test_trained_model_is_served_without_torch(kind, options, rehabscope, clinic, tmp_path, monkeypatch):
    rehabscope("train", kind, "--dataset", clinic, "--scale", "0-50", "--folds", "0", "--out", "models/ours", *options)
    monkeypatch.setenv("REHABSCOPE_MODELS_DIR", str(tmp_path / "models"))
    weak, strong = (
        float(subprocess.check_output([sys.executable, "-c", SERVES_WITHOUT_TORCH, clinic.with_name(name)]))
        for name in ("1-0.csv", "10-0.csv")
    )
    assert weak + 10 < strong
    assert str(clinic.parent) not in (tmp_path / "models/ours/card.json").read_text()


def test_only_a_model_that_beat_the_baseline_runs_by_default_and_damage_costs_only_it(rehabscope, clinic, tmp_path):
    train = ("train", "quality", "--dataset", clinic, "--option", "augment=none")
    rehabscope(*train, "--folds", "3", "--out", "models/proven")
    rehabscope(*train, "--folds", "0", "--out", "models/untried")
    assert "already holds a model" in rehabscope(*train, "--out", "models/proven", status=1).stderr

    def models():
        done = rehabscope("models", "--json", env={"REHABSCOPE_MODELS_DIR": "models"})
        return {model["name"]: model["default"] for model in json.loads(done.stdout)}, done.stderr

    assert models()[0].items() >= {"proven": True, "untried": False}.items()
    (tmp_path / "models/proven/fitted.json").write_text("{}")
    listed, complaint = models()
    assert ("proven" in listed, "untried" in listed, "damaged" in complaint) == (False, True, True)


def test_evaluate_writes_figures_predictions_and_plots_with_any_number_of_jobs(rehabscope, clinic, tmp_path):
    evaluate = ("evaluate", "quality", "--dataset", clinic, "--option", "augment=none", "--folds", "3", "--json")
    summary = json.loads(rehabscope(*evaluate, "--out", "out").stdout)
    scores = summary["metrics"]["views"]["recorded"]["all"]["mean"]
    assert scores["mad"]["value"] < scores["baseline_mad"]["value"] / 2
    assert json.loads(rehabscope(*evaluate, "--jobs", "2").stdout) == summary
    with (tmp_path / "out/predictions.csv").open(encoding="utf-8-sig") as table:
        assert len(list(csv.DictReader(table))) == 24
    assert all((tmp_path / "out" / name).read_bytes()[1:4] == b"PNG" for name in ("predictions.png", "errors.png"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("evaluate", "oracle"), "no trainable model 'oracle'"),
        (("evaluate", "quality", "--protocol", "paper"), "follows no paper"),
        (("train", "quality", "--out", "model", "--folds", "13"), "12 people, and 13 are needed"),
    ],
)
def test_mistake_gets_one_line_and_no_output(words, cause, rehabscope, clinic, tmp_path):
    (line,) = rehabscope(*words, "--dataset", clinic, status=1).stderr.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())
