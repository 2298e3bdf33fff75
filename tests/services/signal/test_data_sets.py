"""Counting on real depth-sensor and marker recordings."""

from collections import Counter

import numpy as np
import pytest

from rehabscope.formats import read_keypoints
from rehabscope.v1 import KeypointHints


def whole(found):
    return max(
        Counter(repetition.side for repetition in found.repetitions if not repetition.partial).values(), default=0
    )


@pytest.mark.parametrize(("number", "usual"), [(1, (4, 6)), (2, (3, 6)), (3, (3, 6)), (4, (6, 13)), (5, (4, 6))])
def test_kimore_has_about_the_repetitions_that_were_asked_for(number, usual, unpacked, measured):
    """Five were asked for, and in exercise 4 five each way. Some did fewer tilts and turns, and some takes failed."""
    paths = sorted(unpacked("kimore").glob(f"**/Es{number}/Raw/JointPosition*"))[::3]
    counts = np.array(
        [measured(read_keypoints(p, KeypointHints()), f"kimore_{number}")[1].repetition_count for p in paths]
    )
    assert len(counts) > 20
    assert ((usual[0] <= counts) & (counts <= usual[1])).mean() >= 0.75


def test_kimore_patient_is_chosen_over_a_second_body(unpacked, measured):
    (path,) = unpacked("kimore").glob("**/P_ID5/Es1/Raw/JointPosition*")
    kinematics, found = measured(read_keypoints(path, KeypointHints()), "kimore_1")
    assert (kinematics.person, kinematics.people, found.repetition_count) == (1, 2, 5)


@pytest.mark.parametrize(("gesture", "exercise"), [(2, "shoulder_flexion"), (5, "shoulder_abduction")])
def test_irds_file_of_one_repetition_gives_one(gesture, exercise, unpacked, measured):
    paths = sorted(unpacked("irds").glob(f"10?_*_{gesture}_[1-6]_1_*"))
    counts = [whole(measured(read_keypoints(path, KeypointHints()), exercise)[1]) for path in paths]
    assert len(counts) > 20
    assert counts.count(1) >= 0.9 * len(counts)


@pytest.mark.parametrize(("movement", "exercise"), [(1, "squat"), (7, "shoulder_abduction"), (10, "shoulder_flexion")])
def test_vicon_file_of_one_repetition_gives_one(movement, exercise, unpacked, measured):
    paths = sorted(unpacked("uiprmd").glob(f"Segmented Movements/Vicon/Positions/m{movement:02}*"))
    sets = [measured(read_keypoints(path, KeypointHints(frame_rate_hz=100)), exercise)[1] for path in paths]
    assert [(found.repetition_count, whole(found)) for found in sets] == [(1, 1)] * 10
