"""What must not matter to geometry and filtering, on seeded random input."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rehabscope.geometry import across, angle_between, bearing, dot, length, projected, unit
from rehabscope.series import bridged, lowpass, middle, running_median, turning_points


@pytest.fixture(params=range(8))
def random(request):
    return np.random.default_rng(request.param)


def with_gaps(values, random):
    return np.where(random.random(values.shape) < 0.15, np.nan, values)


def same(values):
    return pytest.approx(values, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("mirror", [1, -1])
def test_angles_do_not_depend_on_axes_or_units(random, mirror):
    a, b, c = random.normal(size=(3, 50, 3))
    zero, ninety = unit(b), across(c, unit(b))
    turn, scale = mirror * Rotation.from_quat(random.normal(size=4)).as_matrix(), 10 ** random.uniform(-3, 3)

    assert angle_between(scale * a @ turn, b @ turn) == same(angle_between(b, a))
    assert bearing(scale * a @ turn, zero @ turn, ninety @ turn) == same(bearing(a, zero, ninety))
    assert np.c_[dot(zero, ninety), length(ninety)] == same(np.tile([0, 1], (50, 1)))


def test_picture_is_the_same_anywhere_along_the_ray_and_empty_behind_the_lens(random):
    points = random.uniform([-1, -1, 1], [1, 1, 4], (50, 3))

    assert projected(points * random.uniform(0.2, 5, (50, 1))) == same(projected(points))
    assert np.isnan(projected(points * [1, 1, random.integers(-1, 1)])).all()


@pytest.mark.parametrize(
    "smooth",
    [bridged, lambda y: running_median(y, 5), lambda y: lowpass(y, 30, 3)],
    ids=["bridge", "median", "lowpass"],
)
def test_filters_do_not_depend_on_level_unit_sign_direction_or_other_columns(random, smooth):
    values = with_gaps(random.normal(size=(random.integers(8, 200), 3)).cumsum(axis=0), random)
    scale, level = random.choice([-1, 1]) * 10 ** random.uniform(-2, 2), random.normal(0, 100)

    assert smooth(scale * values + level) == same(scale * smooth(values) + level)
    assert smooth(values[::-1])[::-1] == same(smooth(values))
    assert smooth(values[:, 1]) == same(smooth(values)[:, 1])


def test_lowpass_halves_its_cutoff_without_delay_at_any_rate(random):
    rate_hz, cutoff_hz = random.uniform(15, 240), random.uniform(1, 6)
    wave = np.sin(2 * np.pi * cutoff_hz * np.arange(0, 20, 1 / rate_hz) + random.uniform(0, 7))
    inner = slice(len(wave) // 3, -len(wave) // 3)

    assert lowpass(wave, rate_hz, cutoff_hz)[inner] == pytest.approx(wave[inner] / 2, abs=1e-4)


def test_middle_ignores_order_and_gaps(random):
    values = with_gaps(random.normal(size=(random.integers(9, 30), 4)), random)

    assert middle(random.permutation(values)) == same(np.nanmedian(values, axis=0))


def test_turning_points_do_not_depend_on_level_unit_sign_direction_or_sampling(random):
    y, scale = random.normal(size=300).cumsum(), random.choice([-1, 1]) * 10 ** random.uniform(-2, 2)
    turns = turning_points(y, 3)

    assert len(turns) > 3
    assert turning_points(scale * y + 5, abs(scale) * 3) == turns
    assert [299 - turn for turn in reversed(turning_points(y[::-1], 3))] == turns
    assert turning_points(np.interp(np.arange(599) / 2, np.arange(300), y), 3) == [2 * turn for turn in turns]
