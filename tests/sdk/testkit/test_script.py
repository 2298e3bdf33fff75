import numpy as np
import pytest

from rehabscope.angles import ANGLES
from rehabscope.joints import BONES, SIDES
from rehabscope.testkit import EXERCISES, Impairment, simulate

EVERY_FAULT = Impairment("right", 0.8, 1.3, tremor_deg=8, trunk_lean_deg=12, elbow_bend_deg=30, shoulder_hike_m=0.04)


def between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


def bone(motion, side, start, end):
    return motion.position(f"{side}_{end}") - motion.position(f"{side}_{start}")


def trunk(motion):
    return sum(bone(motion, side, "hip", "shoulder") for side in SIDES)


def peak_times(motion, angle):
    values = motion.angles[angle]
    return motion.times[1:-1][(values[1:-1] > values[:-2]) & (values[1:-1] > values[2:])]


@pytest.mark.parametrize("exercise", EXERCISES)
def test_known_angles_are_those_of_the_positions(exercise):
    motion = simulate(exercise, repetitions=1, impairment=EVERY_FAULT)
    up = trunk(motion)
    measured = {
        "trunk_flexion": np.degrees(np.arctan2(-up[:, 2], -up[:, 1])),
        "trunk_side_bend": 90 - between(up, np.array([1, 0, 0])),
    }
    for side in SIDES:
        upper_arm, thigh = bone(motion, side, "shoulder", "elbow"), bone(motion, side, "hip", "knee")
        measured[f"{side}_shoulder_elevation"] = between(upper_arm, -up)
        measured[f"{side}_elbow_flexion"] = between(upper_arm, bone(motion, side, "elbow", "wrist"))
        measured[f"{side}_hip_flexion"] = between(thigh, up * [0, -1, -1])
        measured[f"{side}_knee_flexion"] = between(thigh, bone(motion, side, "knee", "ankle"))
    assert measured.keys() == motion.angles.keys() <= set(ANGLES)
    for name, values in measured.items():
        np.testing.assert_allclose(motion.angles[name], values, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("exercise", EXERCISES)
def test_bones_keep_their_length_and_feet_stay_planted(exercise):
    motion = simulate(exercise, repetitions=1, impairment=Impairment("left", range_scale=0.7, tremor_deg=3))
    for start, end in BONES:
        if end in motion.joints:
            assert np.ptp(np.linalg.norm(motion.position(start) - motion.position(end), axis=1)) < 1e-9
    for joint in ("left_heel", "right_toe"):
        assert not np.ptp(motion.position(joint), axis=0).any()


def test_axes_are_those_of_a_camera_in_front():
    motion = simulate("shoulder_flexion", repetitions=1, height_m=2)
    assert motion.position("left_shoulder")[0] == pytest.approx([0.21, -1.63, 0])
    assert motion.position("nose")[0, 2] < -0.1
    assert motion.position("right_wrist")[:, 2].min() < -0.6


def test_repetitions_lie_between_rests():
    motion = simulate("lateral_raise", repetitions=3, period_s=2, rest_s=1)
    elevation = motion.angles["left_shoulder_elevation"]
    assert peak_times(motion, "left_shoulder_elevation") == pytest.approx([2, 5, 8])
    assert motion.times[-1] == 10
    assert elevation.max() == pytest.approx(90)
    assert np.r_[elevation[:31], elevation[90:121], elevation[-31:]] == pytest.approx(10)


def test_speed_peaks_as_minimum_jerk_does():
    motion = simulate("arm_curl", repetitions=1, period_s=2, rate_hz=200)
    assert np.gradient(motion.angles["left_elbow_flexion"], motion.times).max() == pytest.approx(1.875 * 130, rel=1e-3)


def test_alternating_arms_take_turns():
    motion = simulate("arm_curl", repetitions=2, side="alternating")
    assert peak_times(motion, "left_elbow_flexion") == pytest.approx([2.5, 9.5])
    assert peak_times(motion, "right_elbow_flexion") == pytest.approx([6, 13])


def test_resting_arm_stays_still():
    motion = simulate("arm_curl", side="right", impairment=Impairment("left", tremor_deg=5))
    assert np.ptp(motion.angles["right_elbow_flexion"]) == pytest.approx(130)
    assert not np.ptp(motion.position("left_wrist"), axis=0).any()


def test_no_repetitions_is_standing_still():
    motion = simulate("squat", repetitions=0)
    assert motion.times[-1] == 2
    assert not np.ptp(motion.positions, axis=0).any()


def test_impaired_arm_is_short_and_slow_while_the_other_waits():
    motion = simulate("arm_curl", repetitions=2, impairment=Impairment("left", range_scale=0.5, slowness=2))
    assert [np.ptp(motion.angles[f"{side}_elbow_flexion"]) for side in SIDES] == pytest.approx([65, 130])
    assert peak_times(motion, "left_elbow_flexion") == pytest.approx([4, 10.5])
    assert peak_times(motion, "right_elbow_flexion") == pytest.approx([2.5, 9])


def test_less_range_makes_a_shallow_squat_on_both_legs():
    motion = simulate("squat", impairment=Impairment("right", range_scale=0.6))
    assert [motion.angles[f"{side}_knee_flexion"].max() for side in SIDES] == pytest.approx([60, 60])


def test_tremor_has_its_amplitude_and_frequency():
    shaking, steady = (
        simulate("lateral_raise", repetitions=1, rate_hz=120, impairment=fault).angles["left_shoulder_elevation"]
        for fault in (Impairment("left", tremor_deg=3, tremor_hz=6), None)
    )
    tremor = shaking - steady
    assert tremor.max() == pytest.approx(3)
    assert np.fft.rfftfreq(len(tremor), 1 / 120)[abs(np.fft.rfft(tremor)).argmax()] == pytest.approx(6, abs=0.1)


def test_elbow_bends_only_above_the_given_elevation():
    angles = simulate("lateral_raise", impairment=Impairment("left", elbow_bend_deg=40, elbow_bend_from_deg=50)).angles
    elevation, elbow = angles["left_shoulder_elevation"], angles["left_elbow_flexion"]
    assert elbow == pytest.approx(5 + np.maximum(elevation - 50, 0))


def test_trunk_leans_away_from_the_impaired_side():
    motion = simulate("lateral_raise", impairment=Impairment("right", trunk_lean_deg=15))
    assert motion.angles["trunk_side_bend"].max() == pytest.approx(15)
    assert motion.position("nose")[:, 0].max() > 0.15


def test_shrug_lifts_one_shoulder():
    motion = simulate("lateral_raise", impairment=Impairment("left", shoulder_hike_m=0.04))
    heights = [-motion.position(f"{side}_shoulder")[:, 1] for side in SIDES]
    assert [height.max() - height[0] for height in heights] == pytest.approx([0.04, 0])


@pytest.mark.parametrize(
    ("exercise", "options", "message"),
    [
        ("jump", {}, "arm_curl.*got 'jump'"),
        ("squat", {"side": "left"}, "to be both"),
        ("squat", {"period_s": 0}, "above"),
    ],
)
def test_impossible_set_is_refused(exercise, options, message):
    with pytest.raises(ValueError, match=message):
        simulate(exercise, **options)
