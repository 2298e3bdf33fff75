"""The shipped models. They were fitted on these people, so this tests behaviour; their cards hold their accuracy."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rehabscope_ftf_hgcn
import rehabscope_quality
from rehabscope import formats
from rehabscope.cards import beats_baseline, check_files, read_card
from rehabscope.plugin import Plugins
from rehabscope.testkit import Camera, simulate
from rehabscope.v1 import KeypointHints
from rehabscope_local import assess
from rehabscope_signal.kinematics import VERSION

FOLDERS = [
    card.parent
    for package in (rehabscope_quality, rehabscope_ftf_hgcn)
    for card in sorted(Path(package.__file__).parent.rglob("card.json"))
]
MODELS = {model.info.name: model for _, model in Plugins.installed().offers("rehabscope_models")}
NAMES = ["quality", "ftf_hgcn", "cross_modal_lstm"]


def recording(kimore, place):
    return next(original for original in kimore.originals if original.entry.place == place)


def score(name, performance):
    (finding,) = MODELS[name].score([performance], "")
    return finding


def quality_of(path, exercise):
    return [finding for finding in assess(path, exercise=exercise).findings if finding.code == "quality_score"]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.parent.name)
def test_card_is_whole_current_and_beats_the_baseline(folder):
    card = read_card(folder)
    check_files(folder, card)
    assert (card.kinematics, len(card.exercises)) == (VERSION, 5)
    assert beats_baseline(card)
    assert beats_baseline(card, view="camera") or card.kind == "cross_modal_lstm"  # which says so in its page
    assert "Capecci" in card.data
    assert sum(path.stat().st_size for path in folder.iterdir()) < 2e6
    assert not any(b"_ID" in path.read_bytes() for path in folder.glob("*.json"))


def test_only_our_own_runs_by_default():
    assert [MODELS[name].info.default for name in NAMES] == [True, False, False]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("view", ["recorded", "camera:7"])
def test_the_best_scored_side_tilts_score_above_the_worst(name, view, kimore):
    tilts = sorted((o for o in kimore.originals if o.entry.place.endswith("Es2")), key=lambda o: o.entry.label)

    def mean(group):
        findings = [score(name, o.performance if view == "recorded" else o.copy(view)) for o in group]
        return np.mean([finding.value for finding in findings if finding.HasField("value")])

    assert mean(tilts[:6]) + 10 < mean(tilts[-6:])


def test_low_score_has_an_interval_and_says_what_cost_points(kimore):
    finding = score("quality", recording(kimore, "S_ID3/Es2").performance)
    assert 10 <= finding.uncertainty.low < finding.value < finding.uncertainty.high <= 50
    rows = finding.exhibits[0].table.rows
    assert 2 <= len(rows) <= 3
    assert all(row.cells[0].lower() in finding.evidence.lower() for row in rows)


def test_graph_network_grades_and_marks_its_attention(kimore):
    finding = score("ftf_hgcn", recording(kimore, "S_ID3/Es2").performance)
    assert finding.label.endswith("proficient")
    assert {"left_elbow", "trunk"} <= {joint.name for joint in finding.exhibits[0].body_map.joints}


def test_distance_size_and_a_mirror_leave_the_score_alone(kimore, tmp_path):
    (track,) = formats.read_keypoints(recording(kimore, "S_ID3/Es1").entry.path, KeypointHints())
    scores = []
    for changed in (track, replace(track, positions=track.positions * 1.15 + [0, 0, 1.5]), track.mirrored()):
        formats.write_tracks(tmp_path / "take.csv", [changed])
        scores += [finding.value for finding in quality_of(tmp_path / "take.csv", "kimore_1")]
    assert len(scores) == 3
    assert np.ptp(scores) < 1


def test_squat_is_scored_only_with_the_arms_held_forwards(kimore, tmp_path):
    path = recording(kimore, "E_ID1/Es5").entry.path
    assert quality_of(path, "squat")[0].value == quality_of(path, "kimore_5")[0].value > 30
    formats.write_tracks(tmp_path / "plain.csv", [simulate("squat", repetitions=5).track(Camera())])
    assert quality_of(tmp_path / "plain.csv", "squat")[0].abstention.reason == "other_movement"
    assert not quality_of(path, "sit_to_stand")


@pytest.mark.parametrize(
    ("clip", "exercise", "reason"),
    [
        ("squat_oblique", "kimore_5", "unsupported_view"),
        ("shoulder_press_front", "kimore_1", "unlike_training"),
        ("shoulder_abduction_legs_cut_off", "kimore_1", "joints_not_seen"),
    ],
)
def test_real_video_outside_its_scope_gets_no_score(clip, exercise, reason, shared_data):
    (finding,) = quality_of(shared_data / "videos" / f"{clip}.mp4", exercise)
    assert (finding.abstention.reason, finding.HasField("value")) == (reason, False)


def test_folder_fitted_on_other_measures_is_refused(kimore, tmp_path):
    folder = next(folder for folder in FOLDERS if read_card(folder).kind == "quality")
    fitted = json.loads((folder / "fitted.json").read_text())
    (tmp_path / "fitted.json").write_text(json.dumps(fitted | {"measures": fitted["measures"][1:]}))
    with pytest.raises(Exception, match="other measures"):
        list(replace(MODELS["quality"], folder=tmp_path).score([kimore.samples[0].performance], ""))
