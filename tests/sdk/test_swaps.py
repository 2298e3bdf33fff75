from dataclasses import replace

import numpy as np
import pytest

from rehabscope.joints import LIMBS, both, opposite
from rehabscope.swaps import unswapped
from rehabscope.testkit import Camera, simulate

TRACK = simulate("arm_curl", repetitions=2, side="left").track(Camera()).select(LIMBS)


def swapped(frames, joints=LIMBS):
    other = TRACK.select([opposite(joint) if joint in joints else joint for joint in LIMBS])
    pixels, positions = TRACK.pixels.copy(), TRACK.positions.copy()
    pixels[frames], positions[frames] = other.pixels[frames], other.positions[frames]
    return replace(TRACK, pixels=pixels, positions=positions)


@pytest.mark.parametrize("joints", [LIMBS, both("hip", "knee", "ankle")], ids=["body", "legs"])
@pytest.mark.parametrize(
    "frames", [[60], range(60, 65), [*range(40, 45), *range(50, 55)], range(5), range(-5, 0)], ids=str
)
def test_brief_swap_is_repaired(frames, joints):
    repaired = unswapped(swapped(list(frames), joints))
    np.testing.assert_array_equal(repaired.pixels, TRACK.pixels)
    np.testing.assert_array_equal(repaired.positions, TRACK.positions)


def test_swap_next_to_a_lost_frame_is_repaired():
    track = swapped(slice(60, 65))
    track.pixels[59] = np.nan
    np.testing.assert_array_equal(unswapped(track).pixels[60:], TRACK.pixels[60:])


def test_lasting_change_is_left_alone():
    track = swapped(slice(100, None))
    np.testing.assert_array_equal(unswapped(track).pixels, track.pixels)


def test_arms_that_pass_each_other_in_a_side_view_are_left_alone():
    track = simulate("shoulder_flexion", side="alternating", period_s=1, rest_s=0, rate_hz=15).track(Camera(90))
    np.testing.assert_array_equal(unswapped(track).pixels, track.pixels)
