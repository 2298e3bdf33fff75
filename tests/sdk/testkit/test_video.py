from fractions import Fraction

import av
import numpy as np
import pytest

from rehabscope.testkit import OUTFITS, SIMULATED_TAG, Camera, film, simulate
from rehabscope.testkit.figure import WOOD

CAMERA = Camera(width_px=640, height_px=360)
STILL = simulate("arm_curl", repetitions=0, rate_hz=2)
CHEST = np.array([0, -1.2, 0])


def pictures(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def shows(picture, pixel, colour):
    """Compares hues, since shading changes the brightness."""
    seen = picture[round(pixel[1]), round(pixel[0])].astype(float)
    return seen / seen.sum() == pytest.approx(np.divide(colour, sum(colour)), abs=0.025)


def test_video_is_tagged_h264_at_the_motions_rate(tmp_path):
    motion = simulate("arm_curl", repetitions=0, rate_hz=30000 / 1001)
    with av.open(str(film(tmp_path / "clip.mp4", motion, camera=Camera(width_px=90, height_px=160)))) as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        assert container.metadata["comment"] == SIMULATED_TAG
        assert (codec.name, codec.width, codec.height) == ("h264", 90, 160)
        assert stream.average_rate == Fraction(30000, 1001)
        assert [frame.time for frame in container.decode(stream)] == pytest.approx(motion.times)


@pytest.mark.parametrize("bearing_deg", [0, 45, 90])
def test_bare_forearm_is_drawn_where_the_track_has_it(tmp_path, bearing_deg):
    motion = simulate("shoulder_abduction", repetitions=1, side="left", rate_hz=2)
    camera = Camera(bearing_deg)
    forearm = camera.project((motion.position("left_elbow") + motion.position("left_wrist")) / 2)
    for picture, pixel in zip(pictures(film(tmp_path / "clip.mp4", motion, camera=camera)), forearm, strict=True):
        assert shows(picture, pixel, OUTFITS[0].skin)


@pytest.mark.parametrize(("depth_m", "visible"), [(-0.7, 1), (0.7, 0), (-4, 0)])
def test_nearest_person_before_the_lens_covers_the_other(tmp_path, depth_m, visible):
    picture = pictures(film(tmp_path / "clip.mp4", STILL, STILL.moved([0, 0, depth_m]), camera=CAMERA))[0]
    assert shows(picture, CAMERA.project(CHEST), OUTFITS[visible].shirt)


def test_shorter_motion_holds_its_last_pose(tmp_path):
    longer = simulate("arm_curl", repetitions=1, rate_hz=4).moved([-1, 0, 0])
    frames = pictures(film(tmp_path / "clip.mp4", STILL, longer, camera=CAMERA))
    assert len(frames) == 21
    assert shows(frames[-1], CAMERA.project(CHEST), OUTFITS[0].shirt)


def test_stool_stays_when_the_person_stands_up(tmp_path):
    motion, camera = simulate("sit_to_stand", repetitions=1, rate_hz=2), Camera(90)
    seat = motion.position("left_hip")[0] + [0.09, 0.115, 0]
    assert shows(pictures(film(tmp_path / "clip.mp4", motion, camera=camera))[5], camera.project(seat), WOOD)


def test_odd_picture_size_is_refused(tmp_path):
    with pytest.raises(ValueError, match="even width and height, got 641×720"):
        film(tmp_path / "clip.mp4", STILL, camera=Camera(width_px=641))
