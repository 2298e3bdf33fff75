"""What must not matter to angles and repetitions, on seeded random patients.

A change that is exact in arithmetic is held to 0.1°, the reach of single precision near a straight joint.
"""

import os
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rehabscope.exercises import typical
from rehabscope.joints import SIDES, opposite
from rehabscope.testkit import Camera, Impairment, simulate

EXERCISES = ("arm_curl", "shoulder_press", "chest_press", "shoulder_abduction", "shoulder_flexion", "squat")
EXACT_DEG = 0.1
SIDEWAYS = ("trunk_side_bend", "trunk_rotation", "pelvis_sway")


class Case:
    def __init__(self, seed, filmed, measured):
        self.random = random = np.random.default_rng(seed)
        self.exercise, self.measured = EXERCISES[seed % len(EXERCISES)], measured
        self.camera = Camera(random.uniform(-20, 20), random.uniform(3, 4)) if filmed else None
        self.script = {
            "repetitions": int(random.integers(2, 5)),
            "period_s": random.uniform(1.8, 3),
            "rest_s": random.uniform(0.2, 1),
            "height_m": random.uniform(1.5, 1.9),
            "impairment": Impairment(SIDES[random.integers(2)], random.uniform(0.7, 1), trunk_lean_deg=5),
        }
        track = self.sampled(15)
        pixels = track.pixels + random.normal(0, 1, track.pixels.shape) if filmed else None
        noise = random.normal(0, 0.003, track.positions.shape)
        self.track = replace(track, pixels=pixels, positions=track.positions + noise)
        self.kinematics, self.set = measured([self.track], self.exercise)

    def sampled(self, rate_hz):
        return simulate(self.exercise, rate_hz=rate_hz, **self.script).track(self.camera)

    def assert_same(self, track, later_s=0, mirrored=False, same_gaps=True):
        """Without `same_gaps`, the shoulder's plane may be withheld in other frames: a known fault."""
        kinematics, found = self.measured([track], self.exercise)
        other = opposite if mirrored else str
        for name, degrees in self.kinematics.angles.items():
            sign = -1 if mirrored and name in SIDEWAYS else 1
            changed = sign * kinematics.angles[other(name)]
            assert not (np.abs(changed - degrees) > EXACT_DEG).any(), name
            if same_gaps or not name.endswith("shoulder_plane"):
                assert np.array_equal(np.isnan(changed), np.isnan(degrees)), name
        before, after = (
            sorted(own.repetitions, key=lambda r: (side(r.side), r.number))
            for own, side in ((self.set, str), (found, other))
        )
        assert (found.repetition_count, found.view) == (self.script["repetitions"], self.set.view)
        assert [(other(r.side), r.partial) for r in after] == [(r.side, r.partial) for r in before]
        times = [[(r.start_s, r.peak_s, r.end_s) for r in own] for own in (before, after)]
        assert np.array(times[1]) - later_s == pytest.approx(np.array(times[0]), abs=1e-3)


@pytest.fixture(scope="module", params=range(2 * int(os.environ.get("PROPERTY_CASES", len(EXERCISES)))))
def case(request, measured):
    return Case(*divmod(request.param, 2), measured)


def test_place_changes_nothing(case):
    if case.camera:  # as cropping or padding the picture does
        moved = replace(case.track, pixels=case.track.pixels + case.random.uniform(0, 500, 2), capture=sized(case, 2))
    else:
        moved = replace(case.track, positions=case.track.positions + case.random.uniform(-3, 3, 3))

    case.assert_same(moved)


def test_cameras_resolution_or_sensors_bearing_changes_nothing(case):
    """A sensor gives metres, where size does set the uncertainty, so it is turned about the vertical instead."""
    if case.camera:
        factor = int(case.random.integers(2, 5))
        changed = replace(case.track, pixels=case.track.pixels * factor, capture=sized(case, factor))
    else:
        turn = Rotation.from_euler("y", case.random.uniform(-180, 180), degrees=True).as_matrix()
        changed = replace(case.track, positions=case.track.positions @ turn)

    case.assert_same(changed, same_gaps=bool(case.camera))


def test_mirror_swaps_the_sides_and_nothing_else(case):
    case.assert_same(case.track.mirrored(), mirrored=True, same_gaps=not case.camera)


def test_clock_changes_nothing(case):
    later_s = case.random.uniform(-100, 10_000)

    case.assert_same(replace(case.track, times=case.track.times + later_s), later_s, same_gaps=False)


@pytest.mark.xfail(strict=True, reason="a mend would move the angles' version: see docs/angles.md")
@pytest.mark.parametrize(("seed", "filmed", "turn_deg", "later_s"), [(3, False, 45, 0), (3, True, 0, 1000)])
def test_shoulder_plane_is_withheld_in_the_same_frames_after_a_turn_or_on_another_clock(
    measured, seed, filmed, turn_deg, later_s
):
    case, turn = Case(seed, filmed, measured), Rotation.from_euler("y", turn_deg, degrees=True).as_matrix()
    changed = replace(case.track, positions=case.track.positions @ turn, times=case.track.times + later_s)

    case.assert_same(changed, later_s)


def test_order_of_the_joints_changes_nothing(case):
    case.assert_same(case.track.select(case.random.permutation(case.track.joints).tolist()))


def test_frame_rate_changes_no_count_and_no_range_by_more_than_2_degrees(case):
    """2° is half of the least uncertainty that a camera's angle is given."""
    slow, fast = (case.measured([case.sampled(rate)], case.exercise)[1] for rate in (15, case.random.uniform(24, 60)))

    assert slow.repetition_count == fast.repetition_count == case.script["repetitions"]
    for side in SIDES:
        one, other = (typical(own, side, "range_of_motion", own.exercise.angles[0]) for own in (slow, fast))
        assert (one and one.value) == pytest.approx(other and other.value, abs=2)


def sized(case, factor):
    capture = type(case.track.capture)()
    capture.CopyFrom(case.track.capture)
    capture.width_px, capture.height_px = factor * capture.width_px, factor * capture.height_px
    return capture
