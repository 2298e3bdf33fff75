import numpy as np
import pytest

from rehabscope.linking import Sighting, link
from rehabscope.testkit import Camera, simulate
from rehabscope.v1 import Capture

BODY = simulate("arm_curl", repetitions=0).track(Camera())
TIMES = np.arange(90) / 15
RED, BLUE = np.eye(2)


def person(x_px, scale=1, colours=None):
    pixels = (BODY.pixels[0] - [640, 360]) * scale + [x_px, 360]
    return Sighting(pixels, BODY.confidence[0], colours=colours)


def noses(frames, cuts_s=()):
    return [track.pixels[:, 0, 0] for track in link(Capture(cuts_s=cuts_s), BODY.joints, TIMES, frames)]


def test_people_are_numbered_from_the_left_whatever_order_they_are_found_in():
    left, right = noses([[person(900), person(300)][:: (-1) ** frame] for frame in range(90)])
    assert (left, right) == (pytest.approx(300), pytest.approx(900))


@pytest.mark.parametrize(("scale", "colours"), [(1.4, (None, None)), (1, (RED, BLUE))], ids=["size", "clothes"])
def test_passer_by_who_hides_the_patient_does_not_take_their_track(scale, colours):
    path = np.linspace(100, 1180, 90)
    hidden = np.abs(path - 640) < 80
    frames = [
        [person(x, scale, colours[1]), person(640, 1, colours[0])][: 2 - gone]
        for x, gone in zip(path, hidden.tolist(), strict=True)
    ]
    passer, patient = noses(frames)
    assert passer == pytest.approx(path)
    np.testing.assert_allclose(patient, np.where(hidden, np.nan, 640))


def test_person_who_comes_back_keeps_their_track():
    frames = [[person(300, colours=RED)]] * 20 + [[]] * 50 + [[person(900, colours=RED)]] * 20
    assert len(noses(frames)) == 1


@pytest.mark.parametrize(("colours", "people"), [(RED, 1), (BLUE, 2)])
def test_after_a_cut_clothes_decide(colours, people):
    frames = [[person(300, colours=RED)]] * 45 + [[person(900, 2, colours)]] * 45
    assert len(noses(frames, cuts_s=[3])) == people


def test_stray_sighting_and_empty_frames_are_nobody():
    assert len(noses([[person(300)]] * 88 + [[person(300), person(900)]] * 2)) == 1
    assert noses([[]] * 90) == []
