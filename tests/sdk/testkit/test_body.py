import numpy as np
import pytest

from rehabscope.testkit import Camera, simulate

MOTION = simulate("shoulder_press", repetitions=1)


def test_depth_sensor_gives_positions_only():
    track = MOTION.track()
    assert track.capture.simulated
    assert track.capture.depth_measured
    assert track.pixels is None
    np.testing.assert_allclose(track.positions, MOTION.positions, atol=1e-6)


def test_pose_network_gives_pixels_and_hip_centred_positions():
    track = MOTION.track(Camera(bearing_deg=90))
    assert track.capture.simulated
    assert not track.capture.depth_measured
    assert (track.capture.width_px, track.capture.height_px) == (1280, 720)
    assert ((track.pixels > 0) & (track.pixels < [1280, 720])).all()
    assert track.position("left_hip")[0] == pytest.approx([0, 0, -0.1], abs=1e-3)


def test_person_is_moved_once_or_frame_by_frame():
    start = MOTION.position("left_ankle")
    walk = np.outer(MOTION.times, [0.5, 0, 0])
    np.testing.assert_allclose(MOTION.moved([1, 0, 2]).position("left_ankle") - start, [[1, 0, 2]] * len(start))
    np.testing.assert_allclose(MOTION.moved(walk).position("left_ankle") - start, walk)
