"""The body fit, its prior and its uncertainty, against known movement."""

import json
from dataclasses import replace

import numpy as np
import pytest

from rehabscope.joints import LIMBS, both, opposite
from rehabscope.testkit import Camera, Impairment, simulate
from rehabscope_signal.body_angles import body_angles
from rehabscope_signal.posture_prior import likely_slopes, mirrored

HINGES = both("knee_flexion", "elbow_flexion")
SEGMENTS = {"shoulder": "humerus", "elbow": "ulna", "wrist": "hand", "hip": "femur", "knee": "tibia", "ankle": "talus"}


@pytest.fixture(scope="module")
def squat_errors(unpacked, measured):
    capture = json.loads((unpacked("ground_truth") / "squat_mocap.json").read_text())
    names = (f"{SEGMENTS[joint.partition('_')[2]]}_{joint[0]}" for joint in LIMBS)
    true = body_angles(np.stack([capture["bodies"][name]["translation"] for name in names], axis=1))

    def errors(tracks):
        kinematics, _ = measured(tracks, "squat")
        at = kinematics.times - 0.01
        apart = [kinematics.angles[name] - np.interp(at, capture["time"], true[name]) for name in HINGES]
        return np.abs(apart), np.array([kinematics.uncertainty[name] for name in HINGES])

    return errors


def test_squat_is_within_six_degrees_of_motion_capture(tracked, squat_errors):
    errors, stated = squat_errors(tracked("squat_oblique"))
    assert np.isfinite(errors).mean() >= 0.95
    assert np.nanmean(errors, axis=1).mean() <= 6
    assert np.mean(errors < 2 * stated) > 0.9


def test_image_points_alone_beat_mediapipes_own_depth(tracked, squat_errors):
    errors, _ = squat_errors([replace(track, positions=None) for track in tracked("squat_oblique")])
    assert np.nanmean(errors) < 8


@pytest.mark.parametrize("bearing_deg", [0, 40, -40])
@pytest.mark.parametrize("hinted", [True, False])
def test_weak_arm_is_not_pulled_towards_the_good_one(bearing_deg, hinted, measured):
    motion = simulate("arm_curl", repetitions=3, rate_hz=15, impairment=Impairment("left", 0.5))
    track = motion.track(Camera(bearing_deg))
    kinematics, _ = measured([track if hinted else replace(track, positions=None)], "arm_curl")
    for name in both("elbow_flexion"):
        assert np.nanmax(kinematics.angles[name]) == pytest.approx(motion.angles[name].max(), abs=12)


def test_mirror_image_of_a_track_gives_the_other_sides_angles(tracked, measured):
    (track,) = tracked("squat_oblique")
    plain, mirror = (measured([each], "squat")[0].angles for each in (track, track.mirrored()))
    for name in HINGES:
        np.testing.assert_allclose(mirror[opposite(name)], plain[name], atol=0.1)


def test_prior_is_less_sure_of_a_limb_that_it_does_not_see():
    pixels = simulate("squat", repetitions=1).track(Camera(45)).select([*LIMBS, "nose"]).pixels[::10]
    hidden = pixels.copy()
    hidden[:, LIMBS.index("left_wrist")] = np.nan
    left_forearm = 2
    assert likely_slopes(hidden)[1][:, left_forearm].mean() > 1.3 * likely_slopes(pixels)[1][:, left_forearm].mean()
    np.testing.assert_array_equal(mirrored(mirrored(pixels)), pixels)


@pytest.mark.parametrize(("angle", "axis"), [("trunk_side_bend", 0), ("trunk_flexion", 2)])
def test_trunk_angles_rise_to_the_left_and_forwards(angle, axis):
    limbs = simulate("arm_curl", repetitions=1).track().select(LIMBS).positions[:1].astype(float)
    before = body_angles(limbs)[angle]
    limbs[:, :6, axis] += 0.1 if axis == 0 else -0.1  # the patient faces the camera
    assert body_angles(limbs)[angle] - before == pytest.approx(11, abs=2)


def test_turning_left_brings_the_right_shoulder_forwards():
    limbs = simulate("arm_curl", repetitions=1).track().select(LIMBS).positions[:1].astype(float)
    limbs[:, LIMBS.index("right_shoulder"), 2] -= 0.1
    assert body_angles(limbs)["trunk_rotation"] > 10
