"""Damaged videos are read as far as they go, or refused with a cause."""

import random
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
import pytest

from rehabscope.errors import RehabscopeError, UnreadableInput
from rehabscope_pose.scenes import thumbnail
from rehabscope_pose.video import open_video


def tiny(path, codec, layout, pixel_shape=1):
    with av.open(str(path), "w") as container:
        options = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, 30, options, width=64, height=48, pix_fmt=layout)
        stream.cctx.sample_aspect_ratio = Fraction(pixel_shape)
        stream.set_display_rotation(90)
        for grey in range(0, 160, 20):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), grey, np.uint8), "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("ending", "codec", "layout"),
    [
        ("mp4", "libx264", "yuv420p"),
        ("mp4", "libx265", "yuv420p10le"),
        ("webm", "libvpx-vp9", "yuv420p"),
        ("avi", "mjpeg", "yuvj420p"),
    ],
)
def test_damaged_bytes_give_pictures_in_order_or_our_own_error(ending, codec, layout, tmp_path):
    path, chance, read = tiny(tmp_path / f"clip.{ending}", codec, layout), random.Random(0), 0
    whole = path.read_bytes()
    for _ in range(250):
        damaged = bytearray(whole)
        for _ in range(chance.randint(1, 6)):
            place, size = chance.randrange(len(whole)), chance.choice((1, 2, 4))
            damaged[place : place + size] = chance.choice((bytes(size), b"\xff" * size, chance.randbytes(size)))
        path.write_bytes(damaged)
        with suppress(RehabscopeError), open_video(path, chance.choice((0, 15))) as video:
            times = [picture.time for picture in video.pictures() if thumbnail(picture).size]
            assert (np.diff(times) > 0).all()
            read += 1
    assert read > 50


def test_pixels_with_no_width_are_refused(tmp_path):
    path = tiny(tmp_path / "clip.mp4", "libx264", "yuv420p", Fraction(1, 2))
    data = path.read_bytes()
    place = data.index(b"pasp") + 8
    path.write_bytes(data[:place] + (10**6).to_bytes(4) + data[place + 4 :])

    with pytest.raises(UnreadableInput, match="no width"), open_video(path):
        pass
