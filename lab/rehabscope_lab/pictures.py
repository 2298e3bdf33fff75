"""Flips or rotates a video's pictures into a new video, for pose to run on again."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from rehabscope.motion import SIMULATED_TAG
from rehabscope_pose.video import open_video

_TICK_S = Fraction(1, 90_000)
_ENCODING = {"crf": "12", "preset": "ultrafast"}  # near to lossless, so that the copy differs only by the change


def refilm(video: Path, out: Path, rate_hz: float, *, flip: bool = False, degrees: float = 0) -> None:
    """Write the frames that pose would sample, upright and at their own times. Positive degrees turn clockwise."""
    with open_video(video, rate_hz) as source, av.open(str(out), "w") as container:
        if source.capture.simulated:
            container.metadata["comment"] = SIMULATED_TAG
        width, height = source.capture.width_px, source.capture.height_px
        size = (width + width % 2, height + height % 2)  # H.264 has no odd sizes
        stream = container.add_stream("libx264", rate=round(rate_hz) or 30, options=_ENCODING)
        stream.cctx.width, stream.cctx.height = size
        stream.cctx.pix_fmt, stream.time_base, stream.cctx.time_base = "yuv420p", _TICK_S, _TICK_S
        turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -degrees, 1)
        for picture in source.pictures():
            pixels = cv2.flip(picture.upright(), 1) if flip else picture.upright()
            turned = cv2.warpAffine(pixels, turn, size, borderMode=cv2.BORDER_REPLICATE)
            frame = av.VideoFrame.from_ndarray(np.asarray(turned, np.uint8), "rgb24")
            frame.pts, frame.time_base = round(picture.time / _TICK_S), _TICK_S
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
