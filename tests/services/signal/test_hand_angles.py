"""A hand is built by hand at the end of a forearm that points forwards, so that every angle is known."""

from dataclasses import replace

import numpy as np
import pytest

from rehabscope.joints import SIDES, hand
from rehabscope.testkit import simulate

WAVE = np.sin(np.linspace(0, 3 * np.pi, 181)) ** 2  # three times out and back in 6 s
FORWARDS, UP = np.array([0.0, 0, -1]), np.array([0.0, -1, 0])


def turned(first, second, degrees):
    angle = np.radians(degrees * np.ones_like(WAVE))[:, None]
    return np.cos(angle) * first + np.sin(angle) * second, np.cos(angle) * second - np.sin(angle) * first


def with_hand(side, supination=0, flexion=0, finger_bend=0):
    track = simulate("arm_curl", repetitions=0, rate_hz=90).track()
    track = replace(track.select((*track.joints, *hand(side))), times=np.arange(len(WAVE)) / 30)
    elbow = track.position(f"{side}_shoulder") - 0.3 * UP
    wrist = elbow + 0.25 * FORWARDS
    inwards = np.array([-1.0 if side == "left" else 1, 0, 0])
    palm, thumbwards = turned(inwards, UP, supination)  # thumb up is 0, and supination turns the palm up
    along, palm = turned(FORWARDS, palm, flexion)
    points = [wrist]
    for offset in (0.05, 0.03, 0.01, -0.01, -0.03):
        points.append(wrist + 0.09 * along + offset * thumbwards)
        for bone in (1, 2, 3):
            points.append(points[-1] + 0.03 * turned(along, palm, bone * finger_bend)[0])
    names = (f"{side}_elbow", f"{side}_wrist", *hand(side))
    track.positions[:, [track.joints.index(name) for name in names]] = np.stack([elbow, wrist, *points], axis=1)
    track.confidence[:] = 1
    return track


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize(
    ("exercise", "movement", "expected"),
    [
        ("forearm_rotation", {"supination": 150 * WAVE - 70}, 150 * WAVE - 70),
        ("wrist_flexion", {"flexion": 110 * WAVE - 50, "supination": -80}, 110 * WAVE - 50),
        ("hand_open_close", {"finger_bend": 20 + 60 * WAVE}, 60 + 180 * WAVE),
    ],
    ids=["rotation", "wrist", "fingers"],
)
def test_angle_and_count_with_the_body_and_count_without_it(side, exercise, movement, expected, measured):
    track = with_hand(side, **movement)
    kinematics, found = measured([track], exercise, side)
    assert kinematics.angles[f"{side}_{found.exercise.angles[0]}"] == pytest.approx(expected, abs=5)
    close_up, alone = measured([track.select(hand(side))], exercise, side)
    for one in (found, alone):
        assert [repetition.peak_s for repetition in one.repetitions] == pytest.approx([1, 3, 5], abs=0.1)
    assert np.isnan([close_up.angles[f"{side}_{name}"] for name in ("wrist_flexion", "forearm_rotation")]).all()
