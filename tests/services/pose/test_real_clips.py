"""Real videos from end to end. The counts are model-labelled, and many clips start or end inside a repetition."""

import av
import numpy as np
import pytest

from rehabscope.exercises import typical
from rehabscope.joints import SIDES, hand, opposite
from rehabscope.v1 import Set
from rehabscope_pose.networks import runtime
from rehabscope_signal.service import SignalService

BODY_CLIPS = {
    "curl_front": ("arm_curl", 4),
    "curl_side": ("arm_curl", 3),
    "shoulder_press_front": ("shoulder_press", 4),
    "shoulder_press_side": ("shoulder_press", 2),
    "lateral_raise_front": ("shoulder_abduction", 6),
    "lateral_raise_side": ("shoulder_abduction", 3),
    "chest_press_seated": ("chest_press", 4),
    "shoulder_abduction_legs_cut_off": ("shoulder_abduction", 7),
    "elbow_flexion_arms_out": ("arm_curl", 7),
    "sit_to_stand_side_10bit": ("sit_to_stand", 5),
    "squat_oblique": ("squat", 5),
    "squat_5fps": ("squat", 3),
    "phone_hevc_rotated_person": ("shoulder_abduction", 1),
}
HAND_CLIPS = {
    "fist_open_close_left": ("hand_open_close", 7),
    "wrist_flexion_left": ("wrist_flexion", 7),
    "fist_open_close_fast_left": ("hand_open_close", 13),
}
COMPARED = ["curl_side", "shoulder_press_front", "lateral_raise_side"]


def ranges(found):
    measures = {(s, a): typical(found, s, "range_of_motion", a) for s in SIDES for a in found.exercise.angles}
    return {key: measure.value for key, measure in measures.items() if measure}


@pytest.fixture
def edited(shared_data, write_video, tmp_path):
    """A real clip, or some seconds of it, with each picture changed."""

    def edit(name, change, start_s=0, end_s=np.inf, step=1):
        with av.open(shared_data / "videos" / f"{name}.mp4") as video:
            frames = (f for n, f in enumerate(video.decode(video=0)) if start_s <= f.time < end_s and n % step == 0)
            pictures = (change(frame.to_ndarray(format="rgb24")) for frame in frames)
            return write_video(tmp_path / "edited.mp4", pictures, rate=video.streams.video[0].guessed_rate / step)

    return edit


@pytest.mark.parametrize("name", BODY_CLIPS)
def test_body_clip_has_its_count_and_no_help(name, tracked, measured):
    exercise, count = BODY_CLIPS[name]
    _, found = measured(tracked(name), exercise)
    assert max(count - 1, 1) <= found.repetition_count <= count + 1
    assert not any(repetition.helped for repetition in found.repetitions)


@pytest.mark.parametrize("name", HAND_CLIPS)
def test_hand_clip_has_its_count_on_the_left(name, tracked, measured):
    exercise, count = HAND_CLIPS[name]
    _, found = measured(tracked(name, 30, True), exercise)
    assert found.repetition_count == pytest.approx(count, abs=1)
    assert {repetition.side for repetition in found.repetitions} == {"left"}


def test_hand_bent_towards_the_palm_is_flexion(tracked, measured):
    kinematics, _ = measured(tracked("wrist_flexion_left", 30, True), "wrist_flexion")
    down, up = np.interp([2.1, 3.0], kinematics.times, kinematics.angles["left_wrist_flexion"])
    assert down > 30
    assert up < -30


@pytest.mark.parametrize("name", COMPARED)
def test_mirror_image_gives_the_same_ranges_with_sides_swapped(name, tracked, measured, edited, assessed):
    _, plain = measured(tracked(name), BODY_CLIPS[name][0])
    mirror = assessed(edited(name, np.fliplr), plain.exercise).set
    assert ranges(plain)
    assert {(opposite(s), a): v for (s, a), v in ranges(mirror).items()} == pytest.approx(ranges(plain), abs=3)


@pytest.mark.parametrize("name", COMPARED)
def test_sampling_changes_no_count_and_no_range(name, tracked, measured, request):
    if name == "shoulder_press_front" and not runtime._HAS_VNNI:
        request.applymarker(pytest.mark.xfail(reason="in floats, sampling moves the press's right elbow by 3.5°"))
    sampled, every = (measured(tracked(name, rate_hz), BODY_CLIPS[name][0])[1] for rate_hz in (15, 0))
    assert sampled.repetition_count == every.repetition_count
    assert ranges(sampled) == pytest.approx(ranges(every), abs=2)


def test_title_card_is_not_measured(tracked, measured):
    kinematics, found = measured(tracked("chest_press_seated"), "chest_press")
    assert np.isnan(kinematics.body.positions[kinematics.times < 4.5]).all()
    assert min(repetition.start_s for repetition in found.repetitions) > 5


def test_no_repetition_crosses_a_scene_cut(tracked, measured):
    kinematics, found = measured(tracked("elbow_then_pronation"), "arm_curl")
    cuts_s = kinematics.body.capture.cuts_s
    assert (kinematics.people, min(cuts_s), max(cuts_s)) == (1, pytest.approx(11, abs=0.3), pytest.approx(11, abs=0.3))
    assert not [r for r in found.repetitions for cut_s in cuts_s if r.start_s < cut_s <= r.end_s]
    (first_scene,) = SignalService().segment(kinematics, [Set(exercise=found.exercise, side="left", end_s=12)])
    assert [r.start_s < 8 < r.end_s for r in first_scene.repetitions] == [True]  # the elbow is held bent at 8 s


def test_palms_turned_down_and_then_up(edited, assessed):
    """The clip's captions give 90° each way."""
    result = assessed(edited("elbow_then_pronation", np.asarray, 20.5, 27, step=2), "forearm_rotation", hands=True)
    for side in SIDES:
        turn = result.kinematics.angles[f"{side}_forearm_rotation"]
        down, up = (np.nanmedian(turn[result.kinematics.frames(held - 0.5, held + 0.5)]) for held in (1.0, 5.5))
        assert down == pytest.approx(-90, abs=15)
        assert 45 < up < 105


@pytest.mark.xfail(reason="a known fault: supination reads low, and may be empty while the palm is edge-on")
def test_supination_is_within_35_degrees(edited, assessed):
    result = assessed(edited("elbow_then_pronation", np.asarray, 20.5, 27, step=2), "forearm_rotation", hands=True)
    for side in SIDES:
        down, up = np.interp([1.0, 5.5], result.kinematics.times, result.kinematics.angles[f"{side}_forearm_rotation"])
        assert (down, up) == pytest.approx((-90, 90), abs=35)


@pytest.mark.xfail(not runtime._HAS_VNNI, reason="in floats, the man is lost for the last 0.4 s of 1.7")
def test_two_people_are_each_followed_and_the_one_who_balances_is_chosen(tracked, measured):
    tracks = tracked("two_people_and_bystander")
    assert (len(tracks), measured(tracks, "squat")[0].person) == (2, 2)
    for track in tracks:
        assert track.confidence.any(axis=1).mean() > 0.8
        hips = track.select(["left_hip", "right_hip"]).pixels[..., 0].mean(axis=1)
        assert np.nanmax(np.abs(np.diff(hips))) < 0.05 * track.capture.width_px


@pytest.mark.parametrize(
    ("name", "window"),
    [("fist_open_close_left", np.s_[240:800:2, 1160:1720:2]), ("wrist_flexion_left", np.s_[400:960:2, 980:1500:2])],
    ids=["fist", "wrist"],
)
def test_close_up_of_a_hand_is_counted(name, window, edited, assessed):
    result = assessed(edited(name, lambda picture: picture[window], end_s=4.6, step=2), HAND_CLIPS[name][0], hands=True)
    assert [track.joints for track in result.tracks] == [hand("left")]
    assert result.sides == ["left"] * 3
