import numpy as np
import pytest

from rehabscope.series import bridged, lowpass, median, running_median, runs

NAN = np.nan


@pytest.mark.parametrize("rate_hz", [15, 30, 120])
@pytest.mark.parametrize(("hertz", "gain"), [(0.5, 1), (2, 0.5), (6, 0)])
def test_lowpass_halves_the_cutoff_and_delays_nothing(rate_hz, hertz, gain):
    wave = np.sin(2 * np.pi * hertz * np.arange(20 * rate_hz) / rate_hz)
    middle = slice(5 * rate_hz, -5 * rate_hz)
    assert lowpass(wave, rate_hz, 2)[middle] == pytest.approx(gain * wave[middle], abs=0.01)


@pytest.mark.parametrize("frames", [1, 3, 4, 5, 50])
def test_lowpass_does_not_bend_the_ends_of_any_length(frames):
    parabola = np.arange(frames) ** 2.0
    assert lowpass(parabola, 30, 2) == pytest.approx(parabola, abs=1e-5)


def test_lowpass_leaves_gaps_empty():
    values = np.array([[1, NAN], [1, NAN], [NAN, NAN], [1, NAN], [1, NAN]])
    np.testing.assert_allclose(lowpass(values, 30, 2), values)


def test_bridged_joins_gaps_and_holds_the_ends():
    assert bridged(np.array([NAN, 1, NAN, 3, NAN])).tolist() == [1, 1, 2, 3, 3]


def test_runs_reach_both_ends():
    assert runs(np.array([True, False, True, True])) == [slice(0, 1), slice(2, 4)]


def test_medians_ignore_spikes_and_gaps():
    assert running_median(np.array([1, 1, 9, 1, NAN, 1]), 3).tolist() == [1] * 6
    assert median(np.array([1, NAN, 3])) == 2
    assert np.isnan(median(np.array([NAN])))
