import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Colorspace

from rehabscope_pose.picture import Crop, Picture


@pytest.fixture(scope="module")
def colours():
    patches = np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8)
    return av.VideoFrame.from_ndarray(cv2.resize(patches, (322, 242)), format="rgb24")


@pytest.mark.parametrize("space", [Colorspace.ITU601, Colorspace.ITU709, Colorspace.BT2020])
@pytest.mark.parametrize("levels", [ColorRange.MPEG, ColorRange.JPEG])
@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p", "yuv444p", "yuv420p10le", "nv12"])
def test_colours_survive_every_coding(colours, layout, space, levels):
    frame = colours.reformat(format=layout, dst_colorspace=space, dst_color_range=levels)
    seen = Picture(0, frame, (322, 242), np.eye(2)).upright()
    assert np.abs(seen.astype(int) - colours.to_ndarray()).mean() < 1


@pytest.mark.parametrize("layout", ["rgb24", "bgr0", "gbrp", "gray", "yuvj420p"])
def test_screen_and_webcam_codings_look_as_ffmpeg_shows_them(colours, layout):
    frame = colours.reformat(format=layout, dst_color_range=ColorRange.JPEG)
    seen = Picture(0, frame, (322, 242), np.eye(2)).upright()
    assert np.abs(seen.astype(int) - frame.to_ndarray(format="rgb24")).mean() < 1.5


def test_beyond_the_frame_is_black(colours):
    picture = Picture(0, colours.reformat(format="yuv420p"), (322, 242), np.eye(2))
    assert not picture.cut(Crop(0, 0, 100), 64)[:28].any()
