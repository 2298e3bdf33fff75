"""Each measure against the simulator's known answer."""

from dataclasses import replace

import numpy as np
import pytest

from rehabscope.exercises import typical
from rehabscope.testkit import Camera, Impairment, simulate
from rehabscope.testkit.body import HALF_SHOULDERS

MINIMUM_JERK_PEAK = 1.875  # times the mean speed
MOVING_SHARE = 0.9  # of a minimum-jerk repetition, between the moments at which its speed passes 7% of the peak


@pytest.fixture
def raised(measured, camera):
    """Looks up typical measures of three raises, in which the right arm has the given faults."""

    def run(rate_hz=30, **faults):
        motion = simulate(
            "shoulder_abduction", repetitions=3, rate_hz=rate_hz, impairment=Impairment("right", **faults)
        )
        _, found = measured([motion.track(camera)], "shoulder_abduction")
        return lambda side, code, angle="": getattr(typical(found, side, code, angle), "value", None)

    return run


@pytest.mark.parametrize("rate_hz", [15, 30, 60])
def test_range_and_peak_speed(raised, rate_hz):
    value = raised(rate_hz, range_scale=0.5)
    for side, degrees in (("left", 140), ("right", 70)):
        assert value(side, "range_of_motion", "shoulder_elevation") == pytest.approx(degrees, abs=3)
        assert value(side, "least_angle", "shoulder_elevation") == pytest.approx(10, abs=3)
        assert value(side, "greatest_angle", "shoulder_elevation") == pytest.approx(10 + degrees, abs=3)
        assert value(side, "peak_speed", "shoulder_elevation") == pytest.approx(MINIMUM_JERK_PEAK * degrees / 1.5, 0.05)


def test_slow_arm_takes_longer_and_is_no_less_smooth(raised):
    value = raised(slowness=2)
    assert value("left", "duration") == pytest.approx(3 * MOVING_SHARE, rel=0.06)
    assert value("right", "duration") == pytest.approx(6 * MOVING_SHARE, rel=0.06)
    assert value("right", "sparc") == pytest.approx(value("left", "sparc"), abs=0.05)


@pytest.mark.parametrize("rate_hz", [15, 30])
def test_tremor_adds_movement_units_and_lowers_smoothness(raised, rate_hz):
    value = raised(rate_hz, tremor_deg=3, tremor_hz=4)
    assert (value("left", "movement_units"), value("left", "sparc")) == (2, pytest.approx(-1.41, abs=0.05))
    assert value("right", "movement_units") >= 6
    assert value("right", "sparc") < value("left", "sparc") - 0.2
    assert value("right", "ldlj") < value("left", "ldlj") - 1
    assert value("right", "range_of_motion", "shoulder_elevation") == pytest.approx(140, abs=4)


def test_smoothness_is_not_given_at_a_low_frame_rate(raised):
    value = raised(8)
    assert [value("left", code) for code in ("sparc", "ldlj", "movement_units")] == [None] * 3
    assert value("left", "range_of_motion", "shoulder_elevation") == pytest.approx(140, abs=4)


@pytest.mark.parametrize("lean_deg", [0, 12])
def test_trunk_lean_is_no_shrug(raised, lean_deg):
    value = raised(trunk_lean_deg=lean_deg)
    assert value("right", "trunk_lean") == pytest.approx(lean_deg, abs=1)
    assert value("right", "shoulder_hiking") == pytest.approx(0, abs=1.5)


def test_shrug_shows_on_its_own_side(raised):
    value = raised(shoulder_hike_m=0.04)
    assert value("right", "shoulder_hiking") == pytest.approx(100 * 0.04 / (2 * HALF_SHOULDERS * 1.72), abs=1.5)
    assert value("left", "shoulder_hiking") == pytest.approx(0, abs=1.5)
    assert value("right", "trunk_lean") < 1


def test_elbow_that_should_stay_straight_is_measured(raised, camera):
    value = raised(elbow_bend_deg=40)
    assert value("right", "greatest_angle", "elbow_flexion") == pytest.approx(45, abs=5)
    assert value("left", "least_angle", "elbow_flexion") < 10
    # A hanging arm bends towards a frontal camera, which cannot see it, and most people's rest at 20° or more.
    assert value("left", "greatest_angle", "elbow_flexion") < (20 if camera else 7)


def test_jitter_adds_no_range_and_few_movement_units(measured, jittered):
    track = jittered(simulate("shoulder_abduction", rate_hz=15).track(Camera()))
    _, found = measured([track], "shoulder_abduction")
    assert typical(found, "left", "range_of_motion", "shoulder_elevation").value == pytest.approx(140, abs=4)
    assert typical(found, "left", "movement_units").value <= 3


def holding(motion, along):
    """The left hand holds the right forearm, this far from the elbow to the wrist."""
    positions = motion.positions.copy()
    elbow, wrist = motion.position("right_elbow"), motion.position("right_wrist")
    grip = elbow + along * (wrist - elbow) + [0.04, 0.03, 0]
    reach = grip - motion.position("left_shoulder")
    distance = np.linalg.norm(reach, axis=1, keepdims=True)
    outwards = np.cross(reach / distance, [0, 1, 0]) * 0.5 + np.cross(np.cross(reach, [0, 1, 0]), reach) / distance**2
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True)
    bent = grip - reach / 2 + outwards * np.sqrt((0.28**2 - distance**2 / 4).clip(0))
    positions[:, [motion.joints.index("left_elbow"), motion.joints.index("left_wrist")]] = np.stack([bent, grip], 1)
    return replace(motion, positions=positions)


@pytest.mark.parametrize("along", [1, 0.6], ids=["wrist", "forearm"])
def test_good_hand_that_lifts_the_weak_one_is_help_unless_there_is_a_bar(measured, camera, along):
    track = holding(simulate("arm_curl", repetitions=3, side="right"), along).track(camera)
    _, found = measured([track], "arm_curl", "right")
    assert [repetition.helped for repetition in found.repetitions] == [True] * 3
    assert "helped" in [problem.code for problem in found.problems]
    found.exercise.uses_bar = True
    _, found = measured([track], found.exercise, "right")
    assert [repetition.helped for repetition in found.repetitions] == [False] * 3


@pytest.mark.parametrize("bearing_deg", [0, 45, 90])
@pytest.mark.parametrize("exercise", ["arm_curl", "chest_press", "shoulder_flexion"])
def test_hands_that_only_overlap_in_the_picture_are_no_help(measured, exercise, bearing_deg):
    _, found = measured([simulate(exercise, repetitions=2, rate_hz=15).track(Camera(bearing_deg))], exercise)
    assert [repetition.helped for repetition in found.repetitions] == [False] * 4


@pytest.mark.xfail(strict=True, reason="a known fault: from the front, a straight hanging arm reads as slightly bent")
@pytest.mark.parametrize("camera", [Camera()])
def test_straight_elbow_never_reads_15_degrees_from_a_camera(raised, camera):
    assert raised(elbow_bend_deg=40)("left", "greatest_angle", "elbow_flexion") < 15
