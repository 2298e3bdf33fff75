"""Writes a video again with the measurements drawn on it, as an MP4 that a browser plays."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from rehabscope.anonymity import hide_faces
from rehabscope.cores import allowed_cores
from rehabscope.drawing import Skeleton
from rehabscope.motion import SIMULATED_TAG, Kinematics
from rehabscope.v1 import Set
from rehabscope_pose.annotation import Readout, draw_skeleton
from rehabscope_pose.picture import Picture, Pixels
from rehabscope_pose.video import Video

_LONGEST_PX = 1280
_TICK_S = Fraction(1, 90_000)  # MPEG's clock, which divides evenly at every common frame rate
# B-frames are off because an MP4 with them misstates its length when frame times are uneven.
_ENCODING = {"preset": "veryfast", "crf": "23", "bf": "0", "g": "60"}
_MOST_ENCODER_THREADS = 8  # each holds frames of its own


def render_overlay(video: Video, kinematics: Kinematics, sets: Sequence[Set], blur_faces: bool, out: Path) -> None:
    """Only pixels and times are taken from the source: no sound, and no tag that says where or when it was filmed."""
    readout = Readout(kinematics, sets)
    frames = ((picture.time, _drawn(picture, kinematics, readout, blur_faces)) for picture in video.pictures())
    first = next(frames)
    try:
        with av.open(str(out), "w", format="mp4", options={"movflags": "+faststart"}) as container:
            if video.capture.simulated:
                container.metadata["comment"] = SIMULATED_TAG
            height, width = first[1].shape[:2]
            stream = container.add_stream("libx264", options=_ENCODING, width=width, height=height, pix_fmt="yuv420p")
            codec = stream.codec_context
            stream.time_base = codec.time_base = _TICK_S
            codec.thread_type, codec.thread_count = "AUTO", min(allowed_cores(), _MOST_ENCODER_THREADS)
            codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
            codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
            tick, converter = -1, VideoReformatter()  # setting one up takes longer than converting a frame
            for time_s, pixels in chain([first], frames):
                frame = converter.reformat(
                    av.VideoFrame.from_numpy_buffer(pixels, "rgb24"),
                    format="yuv420p",
                    dst_colorspace=Colorspace.ITU709,
                    dst_color_range=ColorRange.MPEG,
                    threads=1,
                )
                tick = max(round(time_s / _TICK_S), tick + 1)
                frame.pts, frame.time_base = tick, _TICK_S
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    except BaseException:
        out.unlink(missing_ok=True)
        raise


def _drawn(picture: Picture, kinematics: Kinematics, readout: Readout, blur_faces: bool) -> Pixels:
    pixels = picture.upright(_LONGEST_PX)
    skeleton = Skeleton.as_filmed(kinematics, picture.time, (pixels.shape[1], pixels.shape[0]))
    if blur_faces:
        # Past the last sample the skeleton is only held, and a cut there would have gone unnoticed.
        pixels = hide_faces(pixels, skeleton if picture.time <= kinematics.times[-1] + 1e-3 else Skeleton({}, {}))
    readout.draw(pixels, picture.time)
    draw_skeleton(pixels, skeleton)
    return pixels
