"""Who is measured, and what is not a repetition, through the real networks."""

import cv2
import numpy as np
import pytest

from rehabscope.testkit import simulate
from rehabscope.v1 import TrackOptions

RAISE = ("range_of_motion", "shoulder_elevation")
WIDE = {"width_px": 854}


def hips_px(result):
    return result.kinematics.body.select(["left_hip", "right_hip"]).pixels[..., 0].mean(axis=1)


def test_patient_is_chosen_beside_a_larger_therapist(raises, standing, filmed, write_video, assessed, tmp_path):
    therapist = standing(6.4, height_m=1.9).moved([-0.9, 0, -0.3])
    path = write_video(tmp_path / "two.mp4", filmed(raises.motion.moved([0.3, 0, 0]), therapist, **WIDE))
    result = assessed(path)
    assert (result.kinematics.person, result.kinematics.people, result.sides) == (2, 2, ["left", "left"])
    assert result.typical("left") == pytest.approx(80, abs=8)
    assert "other_people" in result.problems
    other = assessed(path, person=1)
    assert (other.sides, np.nanmedian(hips_px(other)) < 300) == ([], True)


@pytest.mark.parametrize("depth_m", [-0.7, 0.9], ids=["in front", "behind"])
@pytest.mark.parametrize("seconds", [2.5, 5])
def test_track_stays_on_the_patient_as_a_larger_person_crosses(
    depth_m, seconds, standing, filmed, write_video, assessed, tmp_path
):
    patient = simulate("lateral_raise", repetitions=3, period_s=2, rest_s=0.4, rate_hz=15)
    across = np.interp(patient.times, [4.4 - seconds / 2, 4.4 + seconds / 2], [-3.2, 3.2])
    passer = standing(8.8, height_m=1.95).moved(np.c_[across, 0 * across, depth_m + 0 * across])
    result = assessed(write_video(tmp_path / "crossing.mp4", filmed(patient, passer, **WIDE)))
    hips, times = hips_px(result), result.kinematics.times
    assert np.nanmax(np.abs(hips - 427)) < 20  # 10 cm
    assert np.isfinite(hips[np.abs(times - 4.4) > 1]).all()
    peaks = [repetition.peak_s for repetition in result.set.repetitions if repetition.side == "left"]
    assert [peaks[0], peaks[-1]] == pytest.approx([2, 6.8], abs=0.2)
    assert result.set.repetition_count <= 3
    whole = [repetition for repetition in result.set.repetitions if not repetition.partial]
    assert [m.value for r in whole for m in r.measures if (m.code, m.angle) == RAISE] == pytest.approx(
        [80] * len(whole), abs=10
    )
    assert result.typical("left") == pytest.approx(80, abs=8)


def test_newcomer_is_followed_in_every_frame_once_found(standing, filmed, write_video, pose_service, tmp_path):
    alone = filmed(standing(3).moved([-0.8, 0, 0]), **WIDE)
    together = filmed(standing(6).moved([-0.8, 0, 0]), standing(6).moved([0.8, 0, 0]), **WIDE)
    path = write_video(tmp_path / "joined.mp4", alone + together)
    first, newcomer = (track.confidence.any(axis=1) for track in pose_service.track(path, TrackOptions()))
    assert first.all()
    assert newcomer[5 * 15 :].all()  # it is looked for every 2 s


def test_walking_in_and_out_is_no_repetition(filmed, write_video, assessed, walking, tmp_path):
    motion = walking(simulate("squat", repetitions=2, period_s=2, rest_s=0.4, rate_hz=15), metres=3)
    result = assessed(write_video(tmp_path / "walk.mp4", filmed(motion, **WIDE)), "squat")
    assert (result.kinematics.people, result.set.repetition_count) == (1, 2)


def test_title_card_is_no_repetition(raises, write_video, assessed, tmp_path):
    card = cv2.putText(np.full((480, 480, 3), 40, np.uint8), "Arm raise", (60, 250), 0, 2, (255, 255, 255), 4)
    result = assessed(write_video(tmp_path / "titled.mp4", [card] * 30 + raises.pictures + [card] * 15))
    assert [repetition.peak_s for repetition in result.set.repetitions] == pytest.approx([4.0, 6.4], abs=0.15)
    assert np.isnan(result.kinematics.angles["left_shoulder_elevation"][:30]).all()
    assert all(2 <= still.time_s < 8.5 for still in result.tracks[0].stills)


def test_cut_to_a_raised_arm_and_back_is_no_repetition(raises, write_video, assessed, tmp_path):
    down, up = raises.pictures[0], cv2.resize(raises.pictures[30][40:400, 90:450], (480, 480))
    result = assessed(write_video(tmp_path / "edited.mp4", [down] * 20 + [up] * 20 + [down] * 20))
    assert result.tracks[0].capture.cuts_s == pytest.approx([20 / 15, 40 / 15])
    assert (result.kinematics.people, result.sides) == (1, [])
    assert "scene_cut" in result.problems


def test_still_clip_has_no_repetition(raises, write_video, assessed, tmp_path):
    noise = np.random.default_rng(0).integers(0, 8, (45, 480, 480, 1), np.uint8)
    result = assessed(write_video(tmp_path / "still.mp4", raises.pictures[0].clip(max=247) + noise))
    assert (result.set.repetition_count, list(result.set.still_sides)) == (0, ["left", "right"])
    assert result.problems == {"no_repetitions"}


def test_long_rests_belong_to_no_repetition(filmed, write_video, assessed, tmp_path):
    motion = simulate("lateral_raise", repetitions=2, period_s=2, rest_s=5, rate_hz=15)
    result = assessed(write_video(tmp_path / "rests.mp4", filmed(motion)))
    assert [r.end_s - r.start_s for r in result.set.repetitions] == pytest.approx([1.9] * 4, abs=0.3)


def test_crop_at_the_waist_gives_no_knee_angle(raises, write_video, assessed, tmp_path):
    result = assessed(write_video(tmp_path / "waist.mp4", [picture[:250] for picture in raises.pictures]))
    for name in ("left_knee_flexion", "right_knee_flexion", "left_hip_flexion", "right_hip_flexion"):
        assert np.isnan(result.kinematics.angles[name]).all(), name
    assert result.sides == ["left", "left"]
    assert result.typical("left") == pytest.approx(80, abs=8)


def test_squat_cropped_at_the_waist_says_how_to_film_it(filmed, write_video, assessed, tmp_path):
    pictures = filmed(simulate("squat", repetitions=1, period_s=2, rate_hz=15))
    result = assessed(write_video(tmp_path / "waist.mp4", [picture[:290] for picture in pictures]), "squat")
    assert np.isnan(result.kinematics.angles["left_knee_flexion"]).all()
    assert (result.set.repetition_count, list(result.set.still_sides)) == (0, [])
    assert "out_of_frame" in result.problems
