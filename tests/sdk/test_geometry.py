import numpy as np
import pytest

from rehabscope.geometry import across, angle_between, bearing, unit

X, Y, Z = np.eye(3)


def test_angle_between_runs_from_0_to_180():
    assert angle_between(np.array([3 * X, X + Y, Z, -X]), X) == pytest.approx([0, 45, 90, 180])


def test_bearing_has_a_sign_and_ignores_the_third_axis():
    assert bearing(np.array([X + Y + 5 * Z, -Y, -X - Y]), X, Y) == pytest.approx([45, -90, -135])


def test_across_is_the_unit_part_square_to_the_axis():
    assert across(3 * X + 4 * Y, Y) == pytest.approx(X)


def test_missing_stays_missing_and_zero_stays_zero():
    assert np.isnan(angle_between(X * np.nan, Y))
    assert unit(0 * X).tolist() == [0, 0, 0]
