from dataclasses import replace

import numpy as np
import pytest

from rehabscope.errors import BadRequest
from rehabscope.testkit import EXERCISES, Camera, Impairment, simulate
from rehabscope.testkit.body import Motion
from rehabscope.v1 import Set
from rehabscope_signal.service import SignalService


def joined(*motions):
    positions = np.concatenate([motion.positions for motion in motions])
    return Motion(np.arange(len(positions)) * motions[0].times[1], motions[0].joints, positions, {})


def trimmed(motion, start_s, end_s):
    kept = (motion.times >= start_s) & (motion.times <= end_s)
    return Motion(motion.times[kept] - start_s, motion.joints, motion.positions[kept], {})


def left(found):
    return [repetition for repetition in found.repetitions if repetition.side == "left"]


@pytest.mark.parametrize("exercise", sorted(EXERCISES.keys() - {"lateral_raise"}))
def test_every_simulated_exercise_has_its_repetitions_and_phases(exercise, measured, jittered):
    _, found = measured([jittered(simulate(exercise, repetitions=3, rate_hz=15).track(Camera(40)))], exercise)
    assert (found.repetition_count, len(found.repetitions)) == (3, 6)
    assert [repetition.peak_s for repetition in left(found)] == pytest.approx([2.5, 6, 9.5], abs=0.3)
    for repetition in found.repetitions:
        out, back = repetition.phases
        assert ([out.name, back.name], repetition.partial) == (found.exercise.phases, False)
        assert repetition.start_s == out.start_s < out.end_s <= repetition.peak_s <= back.start_s < repetition.end_s


def test_five_second_rests_belong_to_no_repetition(measured, jittered):
    _, found = measured(
        [jittered(simulate("shoulder_abduction", repetitions=3, rest_s=5).track(Camera()))], "shoulder_abduction"
    )
    assert [repetition.start_s for repetition in left(found)] == pytest.approx([1.1, 9.1, 17.1], abs=0.25)
    assert [repetition.end_s for repetition in left(found)] == pytest.approx([3.9, 11.9, 19.9], abs=0.25)


def test_hold_at_the_top_belongs_to_no_phase(measured):
    one = simulate("arm_curl", repetitions=1)
    up, down = trimmed(one, 0, 2.5), trimmed(one, 2.5, 5)
    hold = replace(up, positions=np.repeat(up.positions[-1:], 90, axis=0))
    (repetition,) = left(measured([joined(up, hold, down).track()], "arm_curl")[1])
    assert repetition.phases[1].start_s - repetition.phases[0].end_s == pytest.approx(3.2, abs=0.2)


def test_still_person_has_no_repetitions_in_any_direction(measured, standing, jittered):
    for exercise in ("arm_curl", "chest_press", "squat", "kimore_2", "kimore_3", "kimore_4"):
        _, found = measured([jittered(standing(10).track(Camera()))], exercise)
        assert (found.repetition_count, [problem.code for problem in found.problems]) == (0, ["no_repetitions"]), (
            exercise
        )


def test_resting_arm_is_still_unless_the_side_is_given(measured):
    track = simulate("arm_curl", repetitions=2, side="right").track()
    assert list(measured([track], "arm_curl")[1].still_sides) == ["left"]
    assert list(measured([track], "arm_curl", "right")[1].still_sides) == []
    assert measured([track], "arm_curl", "left")[1].repetition_count == 0


def test_alternating_arms_are_counted_each_for_itself(measured):
    _, found = measured([simulate("arm_curl", repetitions=3, side="alternating").track()], "arm_curl", "alternating")
    in_order = sorted(found.repetitions, key=lambda repetition: repetition.peak_s)
    assert (found.repetition_count, [repetition.side for repetition in in_order]) == (3, ["left", "right"] * 3)


def test_weak_arm_is_counted_between_two_large_movements(measured):
    weak = simulate("arm_curl", repetitions=4, impairment=Impairment("left", range_scale=0.18))
    reach = simulate("arm_curl", repetitions=1)
    _, found = measured([joined(reach, weak, reach).track()], "arm_curl", "left")
    assert [repetition.peak_s for repetition in found.repetitions] == pytest.approx([7.5, 11, 14.5, 18], abs=0.2)


def test_tiring_arm_keeps_its_repetitions(measured):
    shares = (1, 0.9, 0.7, 0.55, 0.4)
    motion = joined(*(simulate("arm_curl", repetitions=1, impairment=Impairment("left", share)) for share in shares))
    assert [repetition.partial for repetition in left(measured([motion.track()], "arm_curl")[1])] == [False] * 5


def test_recording_that_starts_and_ends_inside_a_repetition(measured):
    _, found = measured([trimmed(simulate("arm_curl", repetitions=4), 1.8, 13.4).track()], "arm_curl")
    assert [repetition.partial for repetition in left(found)] == [True, False, False, True]


@pytest.mark.parametrize("repetitions", [0, 2])
def test_walking_in_and_out_is_no_repetition(measured, walking, camera, repetitions):
    motion = walking(simulate("squat", repetitions=repetitions), metres=1.8)
    assert measured([motion.track(camera)], "squat")[1].repetition_count == repetitions


def test_spans_are_counted_apart(measured):
    kinematics, found = measured([simulate("arm_curl", repetitions=5).track()], "arm_curl")
    spans = [Set(exercise=found.exercise, start_s=start, end_s=end) for start, end in ((0, 7.7), (7.7, 19), (30, 40))]
    assert [one.repetition_count for one in SignalService().segment(kinematics, spans)] == [2, 3, 0]


def test_side_of_a_two_sided_exercise_is_refused(measured):
    with pytest.raises(BadRequest, match="both sides at once"):
        measured([simulate("squat", repetitions=1).track()], "squat", "left")
