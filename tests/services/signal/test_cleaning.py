from dataclasses import replace

import numpy as np
import pytest

from rehabscope.errors import NothingToMeasure
from rehabscope.joints import opposite
from rehabscope.testkit import Camera, simulate
from rehabscope_signal.cleaning import cleaned

MOTION = simulate("shoulder_abduction", repetitions=2, side="left")
WRIST = MOTION.joints.index("left_wrist")


def frames_of(track, kept):
    pixels = None if track.pixels is None else track.pixels[kept]
    return replace(
        track,
        times=track.times[kept],
        confidence=track.confidence[kept],
        pixels=pixels,
        positions=track.positions[kept],
    )


def test_outlier_is_removed():
    track = MOTION.track()
    track.positions[60:62, WRIST] += 0.5
    assert np.abs(cleaned(track).positions - MOTION.positions).max() < 0.02


def test_short_gap_is_filled_and_long_gap_is_left_empty():
    track = MOTION.track()
    track.positions[50:55, WRIST] = track.positions[150:180, WRIST] = np.nan
    wrist = cleaned(track).position("left_wrist")
    assert np.abs(wrist[50:55] - MOTION.position("left_wrist")[50:55]).max() < 0.03
    assert np.flatnonzero(np.isnan(wrist[:, 0])).tolist() == list(range(150, 180))


def test_uneven_times_are_made_even_without_delay():
    frames = np.arange(len(MOTION.times))
    result = cleaned(frames_of(MOTION.track(), (frames < 160) | (frames % 2 == 1)))
    assert np.ptp(np.diff(result.times)) < 1e-9
    true = np.interp(result.times, MOTION.times, MOTION.position("left_wrist")[:, 1])
    assert np.abs(result.position("left_wrist")[:, 1] - true).max() < 0.005


def test_nothing_is_smoothed_across_a_cut(standing):
    track = standing(4, rate_hz=30).track()
    track.positions[60:] += 0.1
    track.capture.cuts_s.append(2)
    np.testing.assert_allclose(cleaned(track).positions, track.positions, atol=1e-4)


def test_sides_swapped_for_five_frames_are_repaired(measured, camera):
    track = MOTION.track(camera)
    other = track.select([opposite(joint) for joint in track.joints])
    for name in ("positions", "pixels")[: 2 if camera else 1]:
        getattr(track, name)[70:75] = getattr(other, name)[70:75]
    kinematics, found = measured([track], "shoulder_abduction")
    assert [repetition.side for repetition in found.repetitions] == ["left", "left"]
    for name in ("left_shoulder_elevation", "right_shoulder_elevation"):
        assert kinematics.angles[name] == pytest.approx(MOTION.angles[name], abs=4)


@pytest.mark.parametrize("frames", [1, 5, 15])
def test_a_few_frames_are_too_short(frames, measured, camera):
    with pytest.raises(NothingToMeasure, match="too short"):
        measured([frames_of(MOTION.track(camera), slice(frames))], "shoulder_abduction")


def test_mirror_is_undone_once(measured):
    selfie = MOTION.track(Camera()).mirrored()
    assert measured([selfie], "shoulder_abduction")[1].repetitions[0].side == "right"
    for flag, option in ((True, False), (False, True), (True, True)):
        selfie.capture.mirror_flag = flag
        kinematics, found = measured([selfie], "shoulder_abduction", mirrored=option)
        assert (kinematics.mirrored, found.repetitions[0].side) == (True, "left")
