"""The shipped default, on real and simulated recordings."""

import re
from dataclasses import replace

import numpy as np
import pytest

from rehabscope import formats
from rehabscope.cards import proven
from rehabscope.testkit import Camera, Impairment, simulate, weakened
from rehabscope.v1 import KeypointHints, Mark
from rehabscope_anomaly import rehabscope_models

CLIPS = {
    "curl_front": "arm_curl",
    "curl_side": "arm_curl",
    "elbow_flexion_arms_out": "arm_curl",
    "lateral_raise_front": "shoulder_abduction",
    "lateral_raise_side": "shoulder_abduction",
    "shoulder_abduction_legs_cut_off": "shoulder_abduction",
    "shoulder_press_front": "shoulder_press",
    "chest_press_seated": "chest_press",
}
MODELS = {model.info.name: model for model in rehabscope_models()}


class Said:
    def __init__(self, *performances, declared="", model="abnormality"):
        self.findings = list(MODELS[model].score(performances, declared))
        self.side = self.findings[0]
        self.verdicts = [f for f in self.findings if f.code == "joint_abnormality" and f.label]
        self.reasons = {f.abstention.reason for f in self.findings} - {""}

    def joints(self, label):
        return {f"{f.side}_{f.joint}" for f in self.verdicts if f.label == label}

    def severity(self, side):
        return max(f.value for f in self.verdicts if f.side == side)

    def of(self, code):
        return [f for f in self.findings if f.code == code]


@pytest.fixture
def both_limited(perform):
    def performance(share, camera):
        motion = simulate("shoulder_abduction", repetitions=3, rate_hz=15)
        positions = weakened(weakened(motion.track(), "left", share), "right", share).positions
        return perform([replace(motion, positions=positions).track(camera)], "shoulder_abduction", "both")

    return performance


def test_only_the_calibrated_model_is_a_default_and_its_card_shows_why():
    card = MODELS["abnormality"].references[0].card
    figures = card.metrics["views"]["recorded"]["mean"]

    assert [name for name, model in MODELS.items() if model.info.default] == ["abnormality"]
    assert proven(card)
    assert figures["auroc"]["value"] >= 0.9
    assert figures["healthy_flagged"]["value"] <= 0.02
    assert set(card.conditions["arm_curl"]) == {"views", "pace_s", "loads", "postures"}


@pytest.mark.parametrize("side", ["", "both", "left", "right"])
@pytest.mark.parametrize(("clip", "exercise"), CLIPS.items())
def test_no_joint_of_a_healthy_person_on_video_is_abnormal(tracked, perform, clip, exercise, side):
    said = Said(perform(tracked(clip), exercise, side))

    assert not said.joints("abnormal")
    assert said.side.label in ("none", "")


def test_raise_to_shoulder_height_is_no_failed_abduction(tracked, perform):
    said = Said(perform(tracked("lateral_raise_front"), "shoulder_abduction", "both"))

    assert [f.label for f in said.verdicts] == ["normal"] * 8
    assert (said.side.label, said.reasons) == ("none", {"range_not_judged"})


@pytest.mark.parametrize("camera", [None, Camera(), Camera(40)])
@pytest.mark.parametrize(("share", "top"), [(0.48, 77), (0.57, 90), (0.7, 108)])
def test_shoulders_that_both_stop_near_shoulder_height_are_not_called_normal(both_limited, camera, share, top):
    said = Said(both_limited(share, camera))

    heights = re.search(r"not judged: the arms rose to (\d+)° on the left and (\d+)° on the right", said.side.evidence)
    assert list(map(int, heights.groups())) == pytest.approx([top, top], abs=6)
    assert "as high as they will go" in said.side.evidence
    assert not [f for f in said.verdicts if f.joint == "shoulder" or f.label == "abnormal"]
    marks = {joint.name: joint.mark for joint in said.side.exhibits[0].body_map.joints}
    assert marks["left_shoulder"] == marks["right_shoulder"] == Mark.MARK_UNSPECIFIED


@pytest.mark.parametrize("camera", [None, Camera()])
def test_shoulders_that_both_stop_clearly_below_shoulder_height_are_abnormal(both_limited, camera):
    assert Said(both_limited(0.35, camera)).joints("abnormal") >= {"left_shoulder", "right_shoulder"}


def test_far_shoulder_is_not_cleared_for_being_like_an_abnormal_one(both_limited):
    said = Said(both_limited(0.35, Camera(40)))

    assert "left_shoulder" in said.joints("abnormal")
    assert not [f for f in said.verdicts if f.side == "right"]
    assert said.side.abstention.reason == "side_not_measured"


def test_each_figure_of_a_bent_elbow_says_what_it_is(simulated):
    said = Said(simulated("shoulder_abduction", elbow_bend_deg=80))

    evidence = next(f.evidence for f in said.verdicts if (f.side, f.joint) == ("right", "elbow"))
    assert "bent to 85° at its greatest" in evidence
    assert re.search(r"a median bend of 4\d° over the raising phase", evidence)


def test_one_arm_that_stops_at_shoulder_height_brings_a_question_unless_the_other_goes_higher(simulated):
    short = simulated("lateral_raise", "right", "right")
    alone, beside = Said(short), Said(short, simulated("shoulder_abduction", "left", "left", number=2))

    assert (alone.joints("abnormal"), alone.joints("borderline")) == (set(), {"right_shoulder", "right_wrist"})
    assert "meant to stop at shoulder height" in alone.verdicts[0].evidence
    assert (beside.joints("abnormal"), beside.side.label) == ({"right_shoulder", "right_wrist"}, "right")


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("clip", ["lateral_raise_front", "shoulder_abduction_legs_cut_off"])
def test_severity_rises_as_a_filmed_arm_does_less(tracked, perform, clip, side):
    body = perform(tracked(clip), CLIPS[clip], "both").kinematics.body
    said = [Said(perform([weakened(body, side, share)], CLIPS[clip], "both")) for share in (0.75, 0.5, 0)]

    assert said[0].severity(side) < said[1].severity(side) < said[2].severity(side)
    assert [each.side.label for each in said[1:]] == [side, side]


def test_side_is_right_at_half_the_movement_for_people_outside_the_reference(unpacked, perform):
    paths = sorted(unpacked("kimore").glob("CG/*/*/Es1/Raw/JointPosition*"))
    right = []
    for number, path in enumerate(paths):
        track, side = (
            max(formats.read_keypoints(path, KeypointHints()), key=lambda t: t.confidence.sum()),
            ("left", "right")[number % 2],
        )
        right.append(Said(perform([weakened(track, side, 0.5)], "shoulder_flexion", "both")).side.label == side)

    assert len(right) > 30
    assert np.mean(right) >= 0.95


@pytest.mark.parametrize(("camera", "share"), [(None, 0.25), (Camera(), 0.4)])
def test_limitation_that_both_arms_share_is_seen(perform, camera, share):
    """From the front, a camera finds no repetition in a quarter of a curl."""
    track = simulate("arm_curl", repetitions=3, rate_hz=15).track()
    motion = simulate("arm_curl", repetitions=3, rate_hz=15)
    weak = replace(motion, positions=weakened(weakened(track, "left", share), "right", share).positions)

    said = Said(perform([weak.track(camera)], "arm_curl", "both"))

    assert said.joints("abnormal") >= {"left_elbow", "right_elbow"}
    assert (said.side.label, "Both sides have abnormal joints" in said.side.evidence) == ("none", True)


def test_each_joint_that_the_exercise_uses_is_judged_in_each_phase(simulated):
    said = Said(simulated("arm_curl", range_scale=0.4))

    assert {(f.joint, f.phase) for f in said.verdicts} == {
        (j, p) for j in ("elbow", "wrist") for p in ("bending", "straightening")
    }
    assert {f.side: f.value for f in said.of("abnormality_rate")} == {"left": 0, "right": 100}
    curve = said.of("abnormality_rate")[1].exhibits[0].curve
    assert max(curve.lines[0].y) < max(curve.band_low)


@pytest.mark.parametrize(
    ("fault", "joint", "cause"),
    [
        ({"range_scale": 0.7}, "right_shoulder", "Too little range"),
        ({"elbow_bend_deg": 80}, "right_elbow", "A different path"),
        ({"slowness": 2.2}, "right_shoulder", "Timing"),
    ],
)
def test_the_cause_is_named(simulated, fault, joint, cause):
    said = Said(simulated("shoulder_abduction", **fault))

    assert any(f"{f.side}_{f.joint}" == joint and f.label == "abnormal" and cause in f.evidence for f in said.verdicts)
    assert said.side.label == "right"


def test_still_arm_is_judged_over_the_other_arms_phases_only_if_it_was_meant_to_move(simulated):
    meant, resting, unsaid = (Said(simulated("arm_curl", side, "left")) for side in ("both", "left", ""))

    assert meant.joints("abnormal") == {"right_elbow", "right_wrist"}
    assert {f.side for f in resting.verdicts + unsaid.verdicts} == {"left"}
    assert (resting.side.abstention.reason, unsaid.side.abstention.reason) == ("one_side_only", "side_not_given")


def test_lone_recording_without_movement_is_a_paralysis_only_on_the_affected_side(simulated):
    still, mirrored = simulated("arm_curl", "right", "right", range_scale=0), simulated("arm_curl", "right", "left")

    assert not Said(still).verdicts
    assert not Said(mirrored, declared="right").verdicts
    assert Said(still, declared="right").joints("abnormal") == {"right_elbow", "right_wrist"}


def test_press_falls_back_on_the_side_comparison_and_says_how_to_build_a_reference(simulated):
    said = Said(simulated("shoulder_press", range_scale=0.4))

    (lack,) = (f for f in said.findings if f.abstention.reason == "no_reference")
    assert "“normal” means only no worse than the other side" in said.side.evidence
    assert said.side.label == "right"
    assert "rehabscope train" in lack.abstention.advice


def test_exercises_are_ranked_by_need_with_the_papers_advice(simulated):
    visit = simulated("shoulder_abduction"), simulated("shoulder_press", number=2, range_scale=0.3)
    said = Said(*visit)

    (priority,) = said.of("exercise_priority")
    assert (priority.label, len(said.of("affected_side"))) == ("shoulder_press", 1)
    assert "assisted raises" in priority.exhibits[0].table.rows[0].cells[2]


def test_reference_of_other_angles_abstains_and_the_sides_are_still_compared(simulated):
    performance = simulated("arm_curl", range_scale=0.4)
    said = Said(replace(performance, kinematics=replace(performance.kinematics, version=99)))

    assert (said.side.label, "other_kinematics" in said.reasons) == ("right", True)


@pytest.mark.parametrize("model", ["correlation", "autoencoder"])
def test_the_papers_shipped_detectors_find_a_still_arm_and_refuse_a_side_view(perform, unpacked, simulated, model):
    path = sorted(unpacked("irds").glob("301_18_5_*_1_chair.txt"))[2]
    (track,) = formats.read_keypoints(path, KeypointHints())
    healthy, weak = (
        Said(perform([t], "shoulder_abduction", "left"), model=model) for t in (track, weakened(track, "left", 0.4))
    )

    assert (healthy.joints("abnormal"), weak.joints("abnormal") >= {"left_shoulder", "left_wrist"}) == (set(), True)
    assert "unsupported_view" in Said(simulated("arm_curl", camera=Camera(90)), model=model).reasons


def test_weakening_scales_the_angles():
    motion = simulate("shoulder_abduction", repetitions=1, rate_hz=15)
    half = simulate("shoulder_abduction", repetitions=1, rate_hz=15, impairment=Impairment("left", 0.5))

    assert weakened(motion.track(), "left", 0.5).position("left_elbow") == pytest.approx(
        half.position("left_elbow"), abs=0.002
    )


@pytest.mark.parametrize(("bearing", "view"), [(0, "front"), (40, "oblique")])
def test_healthy_world_landmarks_without_a_picture_get_their_view_and_no_flag(perform, bearing, view):
    track = simulate("shoulder_abduction", repetitions=3, rate_hz=15).track(Camera(bearing))
    noisy = track.positions + np.random.default_rng(0).normal(0, 0.005, track.positions.shape)

    performance = perform([replace(track, pixels=None, positions=noisy)], "shoulder_abduction", "both")

    assert performance.set.view == view
    assert {f.label for f in Said(performance).verdicts} == {"normal"}
