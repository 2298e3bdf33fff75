from dataclasses import replace

import pytest

from rehabscope.testkit import Camera, Impairment, simulate
from rehabscope.v1 import Set
from rehabscope_signal.service import SignalService

RAISES = simulate("shoulder_abduction", repetitions=2, rate_hz=15)


@pytest.fixture
def problems(measured):
    def of(track, exercise="shoulder_abduction", side=""):
        kinematics, found = measured([track], exercise, side)
        everything = [*kinematics.body.capture.problems, *found.problems]
        assert all(problem.advice for problem in everything)
        return {problem.code: problem.description for problem in everything}

    return of


def test_good_recording_has_none(problems, camera):
    assert problems(RAISES.track(camera)) == {}


@pytest.mark.parametrize(("bearing_deg", "view"), [(0, "front"), (-45, "oblique"), (90, "side"), (180, "back")])
def test_view_is_named_and_a_poor_one_is_reported(measured, bearing_deg, view):
    _, found = measured([RAISES.track(Camera(bearing_deg))], "shoulder_abduction")
    assert found.view == view
    assert ("poor_view" in [problem.code for problem in found.problems]) == (view in ("side", "back"))


def test_hands_that_leave_the_picture(problems):
    assert "left wrist, right wrist" in problems(RAISES.track(Camera(focal_px=1600)))["out_of_frame"]


def test_hidden_arm_matters_only_if_it_is_exercised(problems):
    track = RAISES.track(Camera())
    track.confidence[:, track.joints.index("right_elbow")] = 0.1
    assert problems(track)["hidden"].endswith("100% of the time: right elbow.")
    assert problems(track, side="left") == {}


def test_small_patient_and_low_frame_rate(problems):
    assert "too_small" in problems(RAISES.track(Camera(distance_m=10)))
    assert "low_frame_rate" in problems(simulate("shoulder_abduction", repetitions=2, rate_hz=6).track())


def test_exercise_done_by_the_other_arm_asks_about_a_mirror(problems):
    track = simulate("shoulder_abduction", repetitions=2, rate_hz=15, impairment=Impairment("left", 0)).track(Camera())
    assert "only the right side" in problems(track, side="left")["other_side_moves"]
    assert problems(track, side="right") == {}


def test_far_arm_that_moves_by_less_than_its_error_is_not_counted(measured):
    motion = simulate("arm_curl", repetitions=3, rate_hz=15, impairment=Impairment("left", 0.4))
    kinematics, _ = measured([motion.track(Camera(-45))], "arm_curl")
    unsure = replace(kinematics, uncertainty={name: 0 * sd + 50 for name, sd in kinematics.uncertainty.items()})
    _, sure = measured([motion.track(Camera(-45))], "arm_curl", "both")
    (found,) = SignalService().segment(unsure, [Set(exercise=sure.exercise, side="both", end_s=sure.end_s)])
    assert {repetition.side for repetition in sure.repetitions} == {"left", "right"}
    assert {repetition.side for repetition in found.repetitions} == {"right"}
    assert ([problem.code for problem in found.problems], found.still_sides) == (["far_side_unclear"], [])
