import numpy as np
import pytest

from rehabscope.testkit import Camera


def test_front_camera_shows_the_persons_left_on_the_right():
    assert Camera(focal_px=900).project(np.array([0.5, -2.1, 0])) == pytest.approx([790, 60])


def test_camera_at_the_left_is_nearer_the_left_side_and_sees_the_person_face_left():
    assert Camera(bearing_deg=90).view(np.array([0.5, -1.1, -0.2])) == pytest.approx([-0.2, 0, 2.5])


def test_high_camera_tilts_down_to_the_body():
    assert Camera(distance_m=4, height_m=4.1).view(np.array([0, -1.1, 0])) == pytest.approx([0, 0, 5])


def test_point_behind_the_lens_has_no_pixel():
    assert np.isnan(Camera().project(np.array([[0, -1, -4.0]]))).all()
