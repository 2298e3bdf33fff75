from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

from rehabscope.testkit import Camera, simulate
from rehabscope.v1 import Mark, TrackOptions
from rehabscope_anomaly.models import SideComparison

BOTH_ARMS_ALIKE = {
    "curl_front": "arm_curl",
    "curl_side": "arm_curl",
    "elbow_flexion_arms_out": "arm_curl",
    "shoulder_press_front": "shoulder_press",
    "shoulder_press_side": "shoulder_press",
    "lateral_raise_front": "shoulder_abduction",
    "lateral_raise_side": "shoulder_abduction",
    "shoulder_abduction_legs_cut_off": "shoulder_abduction",
    "chest_press_seated": "chest_press",
    "squat_oblique": "squat",
    "squat_5fps": "squat",
    "sit_to_stand_side_10bit": "sit_to_stand",
}


def compare(*performances, declared=""):
    """The affected side's finding, and each joint's label."""
    verdict, *joints = SideComparison().score(performances, declared)
    return verdict, {f"{f.side}_{f.joint}": f.label for f in joints if f.joint}


@pytest.mark.parametrize("side", ["", "both"])
@pytest.mark.parametrize(("clip", "exercise"), BOTH_ARMS_ALIKE.items())
def test_no_healthy_clip_gets_an_affected_side(tracked, perform, clip, exercise, side):
    verdict, joints = compare(perform(tracked(clip), exercise, side))

    assert verdict.label in ("none", "")
    assert "abnormal" not in joints.values()


@pytest.mark.parametrize(
    ("clip", "half", "frozen"),
    [("shoulder_press_front", np.s_[1], "left"), ("lateral_raise_front", np.s_[0], "right")],
)
def test_a_frozen_half_of_the_picture_is_the_affected_arm_only_if_it_was_meant_to_move(
    shared_data, pose_service, tracked, perform, tmp_path, clip, half, frozen
):
    exercise, moving = BOTH_ARMS_ALIKE[clip], "right" if frozen == "left" else "left"
    middle = int(np.nanmedian(tracked(clip)[0].select(["nose"]).pixels[:, 0, 0]))
    columns = (np.s_[:, :middle], np.s_[:, middle:])[half]
    with av.open(shared_data / "videos" / f"{clip}.mp4") as source, av.open(tmp_path / "frozen.mp4", "w") as target:
        pictures = [frame.to_ndarray(format="rgb24") for frame in source.decode(video=0) if frame.pts is not None][::2]
        rate = Fraction(source.streams.video[0].average_rate / 2).limit_denominator(1001)
        height, width, _ = pictures[0].shape
        stream = target.add_stream("libx264", rate, {"preset": "ultrafast"}, width=width, height=height)
        for picture in pictures:
            picture[columns] = pictures[0][columns]
            target.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        target.mux(stream.encode())
    tracks = pose_service.track(tmp_path / "frozen.mp4", TrackOptions(sample_rate_hz=15))

    verdicts = {side: compare(perform(tracks, exercise, side))[0] for side in ("both", moving, "")}

    assert verdicts["both"].label == frozen
    assert verdicts[moving].abstention.reason == "one_side_only"
    assert verdicts[""].abstention.reason == "side_not_given"


@pytest.mark.parametrize(
    ("range_scale", "label", "side"),
    [
        (1, "normal", "none"),
        (0.85, "normal", "none"),
        (0.74, "borderline", "none"),
        (0.5, "abnormal", "right"),
        (0, "abnormal", "right"),
    ],
)
def test_less_range_is_judged_against_the_healthy_limit(simulated, range_scale, label, side):
    verdict, joints = compare(simulated("arm_curl", range_scale=range_scale))

    assert (verdict.label, joints) == (side, {"left_elbow": "normal", "right_elbow": label})


@pytest.mark.parametrize("camera", [None, Camera()])
def test_a_bending_elbow_marks_the_elbow_and_not_the_shoulder(simulated, camera):
    verdict, joints = compare(simulated("shoulder_abduction", camera=camera, elbow_bend_deg=70))

    assert (joints["right_elbow"], joints["right_shoulder"]) == ("abnormal", "normal")
    marks = {joint.name: joint.mark for joint in verdict.exhibits[0].body_map.joints}
    assert marks["right_elbow"] == Mark.MARK_ABNORMAL
    assert "The right elbow bent to" in verdict.evidence


def test_a_slow_arm_is_named(simulated):
    verdict, _ = compare(simulated("arm_curl", slowness=2.2))

    assert verdict.label == "right"
    assert "took" in verdict.evidence


def test_alternating_arms_are_compared(simulated):
    assert compare(simulated("arm_curl", "alternating", "alternating", range_scale=0.5))[0].label == "right"
    assert compare(simulated("arm_curl", "", "alternating"))[0].label == "none"


def test_an_arm_that_only_sways_along_brings_a_question(simulated):
    verdict, joints = compare(simulated("shoulder_abduction", side="", range_scale=0.2))

    assert "Was it resting" in verdict.evidence
    assert not verdict.HasField("label")
    assert not joints


def test_the_arms_are_not_compared_from_the_side(simulated):
    verdict, _ = compare(simulated("shoulder_flexion", camera=Camera(90), range_scale=0.4))

    assert verdict.abstention.reason == "unsupported_view"
    assert "from the front" in verdict.abstention.advice


def test_a_hidden_arm_is_not_an_affected_one(perform):
    track = simulate("arm_curl", repetitions=3, rate_hz=15).track()
    confidence = np.where([joint == "left_wrist" for joint in track.joints], 0.1, track.confidence)

    verdict, joints = compare(perform([replace(track, confidence=confidence)], "arm_curl", "both"))

    assert verdict.abstention.reason == "side_not_measured"
    assert set(joints.values()) == {""}


def test_a_recording_of_each_arm_is_compared_only_under_the_same_load(simulated):
    left = simulated("arm_curl", "left", "left", load="2 kg")
    right, heavier = (
        simulated("arm_curl", "right", "right", number=2, load=load, range_scale=0.4) for load in ("2 kg", "5 kg")
    )

    assert compare(right, left)[0].label == "right"
    assert compare(left, heavier)[0].abstention.reason == "one_side_only"


def test_a_declared_side_is_kept_and_a_disagreement_asks_about_a_mirror(simulated):
    weak_right = simulated("arm_curl", range_scale=0.5)

    agreed, disputed = (compare(weak_right, declared=side)[0] for side in ("right", "left"))

    assert (agreed.label, disputed.label) == ("right", "left")
    assert "mirror" in disputed.evidence
    assert "mirror" not in agreed.evidence


def test_a_misplaced_elbow_does_not_name_a_side(perform):
    track = simulate("shoulder_abduction", repetitions=3, rate_hz=15).track(Camera())
    elbow, pixels, positions = track.joints.index("right_elbow"), track.pixels.copy(), track.positions.copy()
    for values in (pixels, positions):
        values[:, elbow] = 0.4 * values[:, elbow] + 0.6 * values[0, elbow]

    performance = perform([replace(track, pixels=pixels, positions=positions)], "shoulder_abduction", "both")
    verdict, *joints = SideComparison().score([performance], "")

    (shoulder,) = (f for f in joints if (f.side, f.joint) == ("right", "shoulder"))
    assert (shoulder.label, verdict.label) == ("borderline", "none")
    assert "error of tracking" in shoulder.evidence


def test_bent_elbow_that_lifts_the_hand_does_not_excuse_the_shoulder(simulated):
    _, joints = compare(simulated("shoulder_abduction", camera=Camera(), range_scale=0.55, elbow_bend_deg=60))
    assert joints["right_shoulder"] == "abnormal"


def test_weak_arm_seen_from_an_angle_is_named_if_near_and_never_cleared_if_far(simulated):
    near, far = (compare(simulated("arm_curl", camera=Camera(bearing), range_scale=0.3))[0] for bearing in (-45, 45))
    assert (near.label, far.abstention.reason) == ("right", "side_not_measured")
