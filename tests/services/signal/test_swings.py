import numpy as np
import pytest

from rehabscope_signal.swings import both_ways, swings, usual_excursion


def through(*levels, frames=20):
    """A smooth curve that stops at each level in turn."""
    steps = np.arange((len(levels) - 1) * frames + 1) / frames
    return np.interp(steps - np.sin(2 * np.pi * steps) / (2 * np.pi), range(len(levels)), levels)


def found(find, y, least=8):
    return find(y, least, usual_excursion([y], least))


def test_hesitation_and_wobble_are_no_swings():
    y = through(0, 100, 60, 100, 0, 20, 0, 100, 0)
    assert [(swing.start // 10, (swing.end + 5) // 10) for swing in found(swings, y)] == [(0, 8), (12, 16)]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("levels", "whole"),
    [
        ((0, 20, -20, 0), [True]),
        ((0, 0, 20, -20, 20, -20, 0, 0), [True, True]),
        ((0, 20, 0, 0, -20, 0, 0, 20, 0, 0, -20, 0), [True, True]),
        ((30, 36, 27, 36, 27, 30), [True, True]),
        ((0, 25, -6, 25, -6, 25, -6, 0), [True] * 3),
        ((20, -20, 20, -20, 0), [False, True]),
        ((20, -20, 20, -20, 20, 0), [True, True]),
        ((0, 3, -3, 0), []),
    ],
    ids=["one", "two", "pauses", "small and off centre", "lopsided", "late start", "odd side", "too small"],
)
def test_one_side_and_then_the_other_is_one_swing(levels, whole, sign):
    assert [swing.whole for swing in found(both_ways, sign * through(*levels))] == whole


def test_rest_between_side_to_side_swings_belongs_to_neither():
    first, second = found(both_ways, through(0, 20, -20, 2, 2, 2, 2, 20, -20, 0))
    assert (first.end, second.start) == pytest.approx((60, 120), abs=6)


@pytest.mark.parametrize("find", [swings, both_ways])
def test_any_curve_gives_swings_in_order(find):
    random = np.random.default_rng(0)
    for frames in [*range(1, 12), *[60] * 200]:
        y = random.normal(0, 6, frames).cumsum().round(-1)  # with flat stretches and ties
        edges = [frame for swing in found(find, y) for frame in (swing.start, swing.peak, swing.end)]
        assert edges == sorted(edges)
        assert all(0 <= frame < frames for frame in edges)
