"""The paper's steps one by one, and its whole protocol on a simulated cohort."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from rehabscope import formats
from rehabscope.testkit import Impairment, simulate
from rehabscope_anomaly.paper.correlation import cross_correlation
from rehabscope_anomaly.paper.network import BiLstmAutoencoder
from rehabscope_anomaly.paper.preparation import analysed, bell, sequences
from rehabscope_anomaly.reference.limbs import limbs_of

EXERCISES = ("chest_press", "shoulder_press", "arm_curl")
PATIENTS = {"P1": ("left", 53), "P2": ("right", 20), "P3": ("right", 11), "P4": ("left", 36), "P5": ("right", 44)}


@pytest.mark.parametrize(("count", "kept"), [(20, (3, 18)), (10, (2, 9)), (5, (1, 5)), (3, (0, 3)), (1, (0, 1))])
def test_first_and_last_repetitions_are_left_out_in_proportion(count, kept):
    assert analysed(list(range(count))) == list(range(*kept))


def test_phase_is_cut_to_the_bell_of_the_wrists_speed():
    speed = np.r_[np.zeros(5), np.hanning(11), np.zeros(6)]
    assert bell(speed, slice(2, 20)) == slice(7, 14)


def test_features_do_not_depend_on_size_place_or_side(perform):
    def features(height_m, offset, side):
        track = simulate("arm_curl", repetitions=2, rate_hz=15, height_m=height_m).moved(offset).track()
        limb = next(limb for limb in limbs_of(perform([track], "arm_curl", "both")) if limb.side == side)
        return sequences(limb)[0][0]

    own = features(1.5, [0, 0, 0], "left")
    assert own == pytest.approx(features(1.9, [1, 0, 2], "right"), abs=0.01)
    assert own[0, 0, :2] == pytest.approx([0, 0])


def test_cross_correlation_forgives_a_small_lag_and_not_a_reversal():
    bump = np.hanning(30)
    assert cross_correlation(bump, 3 * bump + 1) == pytest.approx(1)
    assert cross_correlation(bump, np.roll(bump, 2)) > 0.9
    assert cross_correlation(bump, -bump) < -0.5
    assert cross_correlation(bump, 0 * bump) == 0


@pytest.mark.parametrize("training", [False, True])
def test_autoencoder_never_sees_the_padding(training):
    network, lengths = BiLstmAutoencoder(9, (256, 128, 64)).train(training), torch.tensor([4, 9])
    inputs = torch.randn(2, 9, 9)
    changed = inputs.clone()
    changed[0, 4:] = 100

    assert torch.allclose(network(inputs, lengths), network(changed, lengths))
    assert [layer.onwards.hidden_size for layer in (*network.encoder, *network.decoder)] == [256, 128, 64, 64, 128, 256]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Fifteen healthy people, one of whom does the curl wrongly, and five patients. Twenty repetitions of each."""
    folder, random = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    lines = ["file,person,group,exercise,side,load,affected_side,fugl_meyer"]
    for person in [*(f"H{number}" for number in range(15)), *PATIENTS]:
        side, total = PATIENTS.get(person, (random.choice(["left", "right"]), None))
        for number, exercise in enumerate(EXERCISES):
            # The lower the total, the more of the exercises fail.
            failed = total is not None and total < (60, 40, 25)[number]
            reach = (
                total / 100
                if failed
                else 0.3
                if (person, exercise) == ("H0", "arm_curl")
                else random.uniform(0.92, 1.05)
            )
            motion = simulate(
                exercise,
                repetitions=20,
                impairment=Impairment(side, reach),
                period_s=random.uniform(1.8, 2.2),
                rest_s=0.2,
                rate_hz=10,
                height_m=random.uniform(1.55, 1.9),
            )
            track = replace(
                motion, positions=motion.positions + random.normal(0, 0.004, motion.positions.shape)
            ).track()
            formats.write_tracks(
                folder / f"{person}-{exercise}.csv", [track.select(track.joints[5:11] + track.joints[17:19])]
            )
            known = (
                f"stroke,{exercise},both,yellow band,{side},{total}"
                if total
                else f"healthy,{exercise},both,yellow band,,"
            )
            lines.append(f"{person}-{exercise}.csv,{person},{known}")
    (folder / "study.csv").write_text("\n".join(lines) + "\n")
    return folder / "study.csv"


def test_three_exercise_protocol_gives_the_papers_statistics(study, rehabscope, tmp_path):
    small = (
        "--option",
        "units=32,16,8",
        "--option",
        "epochs=4",
        "--option",
        "learning_rate=0.003",
        "--option",
        "augment=none",
    )
    done = rehabscope("evaluate", "anomaly", "--dataset", study, "--folds", "3", "--json", "--out", "out", *small)
    result = json.loads(done.stdout)

    assert [model["kind"] for model in result["models"]] == ["abnormality", "correlation", "autoencoder"]
    for clinical in (model["metrics"]["clinical"] for model in result["models"]):
        assert clinical["fugl_meyer"]["r"] < -0.8
        assert clinical["affected_side"]["counts"] == [[2, 0, 0], [0, 3, 0]]
        assert clinical["arms"]["right"]["cliffs_delta"] > 0.3
        assert 0 < clinical["arms"]["right"]["mann_whitney_p"] < 0.3
    agreement = next(
        a for a in result["comparison"]["agreement"] if a["models"][0] == "correlation" and a["side"] == "right"
    )
    assert agreement["spearman"]["r"] > 0.7
    assert agreement["wilcoxon_p"] > 0.05
    assert (tmp_path / "out/autoencoder/clinical.png").read_bytes()[1:4] == b"PNG"


def test_clinics_reference_names_its_outliers_and_then_serves_inside_the_default(study, rehabscope, tmp_path):
    trained = rehabscope("train", "abnormality", "--dataset", study, "--option", "augment=none", "--out", "models/ours")
    stored = "".join(path.read_text() for path in (tmp_path / "models/ours").iterdir())
    assess = (
        "assess",
        study.with_name("P3-shoulder_press.csv"),
        "--exercise",
        "shoulder_press",
        "--side",
        "both",
        "--json",
    )
    findings = json.loads(rehabscope(*assess, env={"REHABSCOPE_MODELS_DIR": "models"}).stdout)["findings"]

    assert "Left out of arm_curl as unlike the other healthy people: H0 (too little range)." in trained.stdout
    assert "H0" not in stored
    assert json.loads((tmp_path / "models/ours/card.json").read_text())["conditions"]["arm_curl"]["loads"] == [
        "yellow band"
    ]
    (side,) = (f for f in findings if f["code"] == "affected_side")
    assert (side["label"], side["model"], "+ours." in side["model_version"]) == ("right", "abnormality", True)
    assert any(f["phase"] == "pressing" and "in health" in f["evidence"] for f in findings)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace("group", "kind"), "no column named 'group'"),
        (lambda text: text.replace("healthy", "stroke"), "Write healthy in 'group'"),
        (lambda text: text.replace(",53", ",530"), "from 0 to 66"),
        (lambda text: "\n".join(text.splitlines()[:10]), "5 healthy people"),
    ],
)
def test_manifest_that_cannot_make_a_reference_gets_one_line(study, rehabscope, change, cause):
    (path := study.with_name("changed.csv")).write_text(change(study.read_text()))
    done = rehabscope("train", "abnormality", "--dataset", path, "--folds", "0", "--out", "model", status=1)

    (line,) = done.stderr.splitlines()
    assert cause in line
