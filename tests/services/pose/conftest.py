from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest

from rehabscope.exercises import typical
from rehabscope.testkit import Camera, film, simulate
from rehabscope.v1 import TrackOptions

TICKS = 30_000  # a second


def _pictures(path):
    with av.open(path) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


@pytest.fixture(scope="session")
def write_video():
    def write(path, pictures, rate=15, times=None, codec="libx264", turn=0, flip=False, pixel_shape=1, **muxing):
        with av.open(str(path), "w", options=muxing) as container:
            quality = {"preset": "ultrafast", "crf": "18"} if codec in ("libx264", "libx265") else {}
            quality |= {"deadline": "realtime", "cpu-used": "8"} if "vpx" in codec else {}
            stream = container.add_stream(codec, Fraction(rate), quality)
            stream.cctx.thread_count = 1
            stream.cctx.bit_rate = 0 if "crf" in quality else 3_000_000
            stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            stream.cctx.sample_aspect_ratio = Fraction(pixel_shape)
            if times is not None:
                stream.cctx.time_base = Fraction(1, TICKS)
            if turn or flip:
                stream.set_display_rotation(turn, hflip=flip)
            for number, picture in enumerate(pictures):
                if number == 0:
                    stream.cctx.height, stream.cctx.width = picture.shape[:2]
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
                if times is not None:
                    frame.pts, frame.time_base = round(times[number] * TICKS), Fraction(1, TICKS)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return write


@pytest.fixture(scope="session")
def filmed(tmp_path_factory):
    """The frames of simulated people, as RGB arrays."""

    def pictures(*motions, width_px=480, **camera):
        path = tmp_path_factory.mktemp("filmed") / "people.mp4"
        return _pictures(film(path, *motions, camera=Camera(width_px=width_px, height_px=480, **camera)))

    return pictures


@pytest.fixture(scope="session")
def assessed(pose_service, measured):
    """A video taken through pose and signal."""

    def assess(path, exercise="shoulder_abduction", rate_hz=15, hands=False, **options):
        tracks = pose_service.track(path, TrackOptions(sample_rate_hz=rate_hz, hands=hands))
        kinematics, found = measured(tracks, exercise, **options)
        return SimpleNamespace(
            tracks=tracks,
            kinematics=kinematics,
            set=found,
            sides=[repetition.side for repetition in found.repetitions],
            problems={problem.code for problem in (*kinematics.body.capture.problems, *found.problems)},
            typical=lambda side, code="range_of_motion", angle=found.exercise.angles[0]: (
                typical(found, side, code, angle).value
            ),
        )

    return assess


@pytest.fixture(scope="session")
def raises(filmed, write_video, assessed, tmp_path_factory):
    """Two raises of the left arm in a square picture at 15 Hz, and what is measured from the plain file."""
    motion = simulate("lateral_raise", repetitions=2, side="left", period_s=2, rest_s=0.4, rate_hz=15)
    pictures = filmed(motion)
    path = write_video(tmp_path_factory.mktemp("raises") / "plain.mp4", pictures)
    return SimpleNamespace(motion=motion, pictures=pictures, path=path, result=assessed(path))
