"""Reads a video as its player would show it: upright, with its real timestamps."""

import math
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext

from rehabscope import limits
from rehabscope.cores import allowed_cores
from rehabscope.errors import UnreadableInput
from rehabscope.motion import SIMULATED_TAG, Floats
from rehabscope.v1 import Capture, CaptureProblem
from rehabscope_pose.picture import Picture
from rehabscope_pose.sampling import Sampler, foreseen

# FFmpeg picks a demuxer by content, and some (playlists, concat lists) open whatever they name.
_SAFE = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "none"}
_NOT_A_VIDEO = "This is not a video that can be read. Give an MP4, MOV, MKV, WebM or AVI file, or a keypoint file."
_MISSING_END_S = 0.5  # stated lengths are often out by a frame or an audio packet
_MOST_DECODER_THREADS = 8
_LIGHT_PIXELS, _LIGHT_BIT_RATE = 1280 * 720, 3_000_000  # webcams and messaging apps


@contextmanager
def open_video(path: Path, rate_hz: float = 0) -> Iterator[Video]:
    """To be sampled at about `rate_hz`, or with 0 at every frame."""
    with path.open("rb") as file:
        try:
            container = av.open(file, "r", container_options=_SAFE, options={"max_pixels": limits.PIXELS})
        except (av.FFmpegError, OSError) as error:
            raise UnreadableInput(f"{_NOT_A_VIDEO} If it is one, it was not copied or saved to its end.") from error
        with container, closing(Video(container, rate_hz)) as video:
            yield video


class Video:
    """A video that is read once, from start to end. `capture` is complete after that."""

    def __init__(self, container: InputContainer, rate_hz: float) -> None:
        streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not streams or streams[0].cctx is None:
            raise UnreadableInput(f"{_NOT_A_VIDEO} This file holds no moving pictures in a known coding.")
        self._container, self._stream = container, streams[0]
        self._damaged = False
        self.duration_s = self._stated_duration()
        limits.check_picture(self._stream.cctx.width, self._stream.cctx.height)
        limits.check_length(self.duration_s or 0, self._stream.frames)
        self._stream.cctx.thread_type = "AUTO"
        self._stream.cctx.thread_count = _decoder_threads(self._stream.cctx, container.bit_rate)
        self._stream.cctx.options = {"max_pixels": limits.PIXELS}

        # A frame that is neither sampled nor referred to need not be decoded. AVI has no timestamps to tell by.
        self._foresees = bool(rate_hz) and _marks_unused_frames(self._stream.cctx) and container.format.name != "avi"
        self._sampler, self._taken = Sampler(rate_hz), set[int]()
        frames = self._decode()
        if (first := next(frames, None)) is None:
            raise UnreadableInput(
                "No frame of this video can be decoded: it is damaged, or its picture is larger than the limit of 8K. "
                "Copy it again, or export it at 4K or less."
            )
        self._frames = chain([first], frames)
        self._turn = _turn(first)
        stored = np.array([first.width * float(self._stream.sample_aspect_ratio or 1), first.height])
        width, height = (round(length) for length in np.abs(self._turn) @ stored)
        limits.check_picture(width, height)
        if not (width and height):
            raise UnreadableInput("This video is damaged: its pixels are said to have no width. Export it again.")
        self.capture = Capture(
            width_px=width,
            height_px=height,
            mirror_flag=bool(np.linalg.det(self._turn) < 0),
            simulated=SIMULATED_TAG in container.metadata.values(),
        )

    def pictures(self) -> Iterator[Picture]:
        """The sampled frames. Time starts at 0 and rises strictly."""
        size = (self.capture.width_px, self.capture.height_px)
        origin, previous = None, -math.inf
        for count, frame in enumerate(self._frames):
            stamp = frame.time if frame.time is not None else count / float(self._stream.guessed_rate or 30)
            origin = stamp if origin is None else origin
            time = stamp - origin
            limits.check_length(time, count)
            if time <= previous:  # browsers repeat timestamps
                continue
            if frame.pts in self._taken if self._foresees else self._sampler.takes(time):
                yield Picture(time, frame, size, self._turn)
            previous = time
        last_frame_s = 1 / float(self._stream.guessed_rate or 1)
        if self._damaged or previous + last_frame_s + _MISSING_END_S < (self.duration_s or 0):
            self.capture.problems.append(
                CaptureProblem(
                    code="cut_short",
                    description=f"The file is damaged or cut short. What could be read, up to {previous:.1f} s, "
                    "was measured.",
                    advice="Copy the video from the camera again.",
                )
            )

    def close(self) -> None:
        """Free the decoder and its frames now. They are in a cycle, which could wait long for the collector."""
        del self._frames, self._stream, self._container

    def _stated_duration(self) -> float | None:
        if self._stream.duration and self._stream.time_base:
            return self._stream.duration * float(self._stream.time_base)
        if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", self._stream.metadata.get("DURATION", "")):
            return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])  # Matroska's, for this stream alone
        return self._container.duration / av.time_base if self._container.duration else None

    def _decode(self) -> Iterator[av.VideoFrame]:
        for packet in foreseen(self._packets(), self._sampler, self._taken) if self._foresees else self._packets():
            if self._foresees:
                self._stream.cctx.skip_frame = "DEFAULT" if packet.pts in self._taken else "NONREF"
            try:
                yield from self._stream.decode(packet)
            except av.InvalidDataError:  # later frames may be whole
                self._damaged = True
            except av.FFmpegError:
                self._damaged = True
                return

    def _packets(self) -> Iterator[av.Packet[Any]]:
        try:
            for packet in self._container.demux(self._stream):
                self._damaged |= packet.is_corrupt
                yield packet
        except av.FFmpegError:
            self._damaged = True


def _decoder_threads(codec: VideoCodecContext, bit_rate: int) -> int:
    """Threads add a fifth to the decoder's work. One is enough where it stays ahead of two cores' networks."""
    light = codec.width * codec.height <= _LIGHT_PIXELS and 0 < bit_rate <= _LIGHT_BIT_RATE
    return 1 if light and allowed_cores() <= 2 else min(allowed_cores(), _MOST_DECODER_THREADS)


def _marks_unused_frames(codec: VideoCodecContext) -> bool:
    """In HEVC a higher temporal layer may still refer to a frame so marked, so its hvcC box must declare just one."""
    if codec.name == "hevc":
        box = codec.extradata or b""
        return len(box) > 21 and box[0] == 1 and box[21] >> 3 & 7 == 1
    return codec.name == "h264"


def _turn(frame: av.VideoFrame) -> Floats:
    """The inverse of the display matrix, which holds the rotation tag and the mirror flag."""
    if (side_data := frame.side_data.get("DISPLAYMATRIX")) is None:
        return np.eye(2)
    matrix = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3)[:2, :2].astype(float)
    quarter_turns = np.sign(matrix) * (np.abs(matrix) > np.abs(matrix[:, ::-1]))
    return quarter_turns.T if np.linalg.det(quarter_turns) else np.eye(2)
