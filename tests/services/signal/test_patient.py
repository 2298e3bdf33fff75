from dataclasses import replace

import numpy as np
import pytest

from rehabscope.errors import BadRequest
from rehabscope.testkit import Camera, Impairment, simulate

SECONDS = 12
PATIENTS = {
    "curl": simulate("arm_curl", repetitions=3, rate_hz=15),
    "weak arm": simulate("arm_curl", repetitions=3, rate_hz=15, side="left", impairment=Impairment("left", 0.25)),
    "squat": simulate("squat", repetitions=3, rate_hz=15),
}


@pytest.fixture
def others(standing):
    tall = standing(SECONDS, height_m=1.9)
    points_once = simulate("shoulder_abduction", repetitions=1, side="left", period_s=2.5, rate_hz=15, height_m=1.9)
    positions = tall.positions.copy()
    positions[: len(points_once.times)] = points_once.positions
    swinging = simulate("shoulder_flexion", repetitions=10, period_s=1, rest_s=0, rate_hz=15)
    return {
        "onlooker": tall.moved([1, 0, -0.8]),
        "therapist who shows it once": replace(tall, positions=positions).moved([0.9, 0, -0.2]),
        "passer-by": swinging.moved(np.outer(np.linspace(-1.5, 1.5, len(tall.times)), [1, 0, 0]) - [0, 0, 0.6]),
        "someone exercising far behind": PATIENTS["squat"].moved([2, 0, 5]),
    }


@pytest.mark.parametrize(
    "other", ["onlooker", "therapist who shows it once", "passer-by", "someone exercising far behind"]
)
@pytest.mark.parametrize("patient", PATIENTS)
def test_the_one_who_exercises_is_chosen(patient, other, others, measured, jittered):
    tracks = [jittered(motion.track(Camera())) for motion in (others[other], PATIENTS[patient])]
    kinematics, _ = measured(tracks, "arm_curl")
    assert (kinematics.person, kinematics.people) == (2, 2)
    assert "other_people" in [problem.code for problem in kinematics.body.capture.problems]


@pytest.mark.parametrize("other", ["onlooker", "therapist who shows it once", "passer-by"])
def test_a_sensor_chooses_alike(other, others, measured):
    assert measured([PATIENTS["weak arm"].track(), others[other].track()], "arm_curl")[0].person == 1


def test_user_can_choose_another_person(others, measured):
    tracks = [others["onlooker"].track(), PATIENTS["curl"].track()]
    kinematics, found = measured(tracks, "arm_curl", person=1)
    assert (kinematics.person, found.repetition_count) == (1, 0)
    with pytest.raises(BadRequest, match="no person 3: 2 found"):
        measured(tracks, "arm_curl", person=3)


def test_patient_who_walks_in_and_out_is_chosen_over_an_onlooker(walking, standing, measured, jittered):
    patient = walking(PATIENTS["weak arm"], metres=1.8)
    onlooker = standing(patient.times[-1]).moved([1, 0, -0.5])
    assert measured([jittered(one.track(Camera())) for one in (onlooker, patient)], "arm_curl")[0].person == 2
