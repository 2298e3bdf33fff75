"""The paper's learned scorers, on a simulated cohort with three classes."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from rehabscope import formats
from rehabscope.testkit import Camera, Fault, examine
from rehabscope.training import Run
from rehabscope_fma.clips import Clip
from rehabscope_fma.learned.boosting import Options, boosted
from rehabscope_fma.learned.examples import examples_of
from rehabscope_fma.learned.inputs import Pictured, pronation
from rehabscope_fma.learned.scorer import tree_margins
from rehabscope_lab import cohort
from rehabscope_lab.items.evaluation import WANTS

REACH = {0: (0, 0.1), 1: (0.35, 0.6), 2: (0.9, 1.05)}


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """Thirty patients, each with both arms. The examiner never gave the fist's opening a 0."""
    folder, random = tmp_path_factory.mktemp("scored"), np.random.default_rng(0)
    lines = ["File,Person,Exercise,Side,Affected side,Item 15,Item 15 rater 2,Item 24,Item 25"]
    for person in range(30):
        affected = ("left", "right")[person % 2]
        for side in ("left", "right"):
            score = person // 2 % 3 if side == affected else 2
            for movement in ("fma_abduction_90", "fma_fist"):
                fault = Fault(range_scale=random.uniform(*REACH[score]))
                motion = examine(
                    movement, side, fault, attempts=1, period_s=2, rate_hz=10, height_m=random.uniform(1.5, 1.9)
                )
                noisy = replace(motion, positions=motion.positions + random.normal(0, 0.002, motion.positions.shape))
                formats.write_tracks(folder / f"{person}{side}{movement}.csv", [noisy.track()])
                second = max(score - 1, 0) if person < 2 else score
                cells = f"{score},{second},," if "abduction" in movement else f",,{score},{max(score, 1)}"
                lines.append(f"{person}{side}{movement}.csv,P{person},{movement},{side},{affected},{cells}")
    (folder / "scored.csv").write_text("\n".join(lines) + "\n")
    return folder / "scored.csv"


def test_all_four_scorers_are_trained_and_compared(scored, rehabscope, tmp_path):
    small = ("--option", "filters=32", "--option", "epochs=40")
    result = json.loads(
        rehabscope("evaluate", "fma", "--dataset", scored, "--folds", "3", "--json", "--out", "out", *small).stdout
    )

    assert [model["kind"] for model in result["models"]] == ["fma_xgboost", "fma_cnn", "fma_cnn_rnn", "fma_dilated_cnn"]
    for metrics in (model["metrics"] for model in result["models"]):
        raised, opened = (metrics["views"]["recorded"][item] for item in ("15", "25"))
        assert raised["accuracy"]["value"] > 0.9 > 0.7 > raised["baseline_accuracy"]["value"]
        assert min(raised["auroc"]["value"], raised["kappa"]["value"], raised["unaffected_accuracy"]) > 0.8
        assert 0.7 < raised["raters_kappa"]["value"] < 1
        assert np.sum(raised["confusion"]["counts"]) == 60
        assert opened["rare_scores"] == {"0": 0}
        assert metrics["groups"]["Hand"]["r_squared"] > 0.7
    assert result["comparison"]["anova"]["df"] == [3, 8]
    assert all(
        (tmp_path / "out" / name).read_bytes()[1:4] == b"PNG" for name in ("comparison.png", "fma_cnn/confusion.png")
    )


def test_clinics_model_serves_in_place_of_the_rule_for_its_items(scored, rehabscope, tmp_path):
    said = rehabscope("train", "fma_xgboost", "--dataset", scored, "--folds", "3", "--out", "models/ours").stdout
    formats.write_tracks(tmp_path / "fma_flexion_90_left.csv", [examine("fma_flexion_90", "left").track()])
    formats.write_tracks(tmp_path / "fma_fist_left.csv", [examine("fma_abduction_90", "left").track()])
    clips = scored.with_name("2leftfma_abduction_90.csv"), "fma_flexion_90_left.csv", "fma_fist_left.csv"
    (tmp_path / "fma_abduction_90_left.csv").write_bytes(clips[0].read_bytes())
    done = rehabscope(
        "assess", "fma_abduction_90_left.csv", *clips[1:], "--json", env={"REHABSCOPE_MODELS_DIR": "models"}
    )
    sheet, *items = json.loads(done.stdout)["findings"]

    assert "none scored 0, so it never gives that" in said
    assert "Sh_ROM" in next(line for line in said.splitlines() if "matter most for item 15" in line)
    assert [(f["item"], f["model"], f.get("value")) for f in items] == [
        ("13", "fma_criteria", 2),
        ("15", "ours", 1),
        ("24", "fma_criteria", None),
        ("25", "fma_criteria", None),
    ]
    assert sheet["exhibits"][0]["form"]["items"][14]["author"] == "ours"


def test_stored_trees_give_xgboosts_own_answers(scored):
    examples = dict(examples_of(cohort.load(str(scored), wants=WANTS).samples, "none", Run((0, 2))))["24"]
    item, margins = boosted(examples, Options(), 0)
    ours = [tree_margins(item, list(pictured.features(frames).values())) for pictured, frames in examples.attempts]

    assert np.array(ours) == pytest.approx(margins, abs=1e-4)
    assert sum(item.importance.values()) == pytest.approx(1, abs=0.02)


def test_tensors_have_the_papers_shapes_and_either_arm_looks_alike(measured):
    def pictured(side):
        kinematics, own = measured([examine("fma_flexion_90", side).track(Camera())], "shoulder_flexion", side)
        return Pictured(Clip(SimpleNamespace(set=own, kinematics=kinematics), side))

    left, right = pictured("left"), pictured("right")
    frames = left.clip.attempts[0]
    features = left.features(frames)

    assert (left.tensor("13", frames).shape, left.tensor("24", frames).shape) == ((2, 15, 19), (2, 15, 21))
    assert left.tensor("13", frames) == pytest.approx(right.tensor("13", frames), abs=0.01)
    # From the front, the picture alone shows the arm flipping over its shoulder, and the inferred depth a right angle.
    assert features["Max(Sh_ROM), inferred depth"] == pytest.approx(92, abs=10)


def test_pronation_rule_has_45_degrees_either_way():
    assert pronation(np.array([[1, 0.9], [0.9, 1], [-1, -0.9], [0, -1]])).tolist() == [1, 0, -1, 0]
