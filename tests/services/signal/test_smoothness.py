"""The expected values are from Balasubramanian's reference code: its doctests, and its output for minimum jerk."""

import numpy as np
import pytest

from rehabscope_signal.smoothness import ldlj, movement_units, sparc


def minimum_jerk(samples):
    time = np.linspace(0, 1, samples)
    return 30 * time**2 * (1 - time) ** 2


TWO_MOVEMENTS = np.r_[minimum_jerk(31), minimum_jerk(31)[1:]]


@pytest.mark.parametrize(
    ("speed", "rate_hz", "arc", "jerk"),
    [
        (np.exp(-5 * np.arange(-1, 1, 0.01) ** 2), 100, -1.41403, -5.81636),
        (minimum_jerk(101), 100, -1.40583, -5.30163),
        (minimum_jerk(31), 30, -1.40041, -5.25090),
    ],
)
@pytest.mark.parametrize("scale", [1, 0.01])
def test_reference_values_at_any_scale(speed, rate_hz, arc, jerk, scale):
    assert (sparc(scale * speed, rate_hz), ldlj(scale * speed, rate_hz)) == pytest.approx((arc, jerk), abs=1e-5)


def test_two_movements_in_a_row_are_less_smooth():
    assert sparc(TWO_MOVEMENTS, 30) == pytest.approx(-2.29251, abs=1e-5)


def test_no_movement_has_no_smoothness():
    assert np.isnan([sparc(np.zeros(30), 30), ldlj(np.zeros(30), 30)]).all()
    assert movement_units(np.zeros(30), 30) == 0


@pytest.mark.parametrize(
    ("speed", "rate_hz", "units"),
    [(minimum_jerk(31), 30, 1), (TWO_MOVEMENTS, 30, 2), (TWO_MOVEMENTS / 100, 30, 0), (TWO_MOVEMENTS, 300, 1)],
    ids=["one reach", "two", "under 20 mm/s", "under 150 ms apart"],
)
def test_movement_units(speed, rate_hz, units):
    assert movement_units(speed, rate_hz) == units
