"""One live stream. Every frame is kept for the final assessment, and only the newest is answered."""

import hashlib
import math
import struct
import tempfile
import threading
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from fractions import Fraction
from itertools import chain
from pathlib import Path

from rehabscope import formats, limits
from rehabscope.errors import BadRequest, NothingToMeasure
from rehabscope.joints import VOCABULARY
from rehabscope.rpc import streams
from rehabscope.v1 import Keypoints, LiveFrame, LiveUpdate
from rehabscope.v1.gateway_pb2 import CreateAssessmentRequest, LiveStart, Upload
from rehabscope_gateway.checks import check_recording
from rehabscope_gateway.live.coach import Coach, track_of
from rehabscope_gateway.pipeline import Pipeline
from rehabscope_gateway.store.uploads import Uploads

_THINK_EVERY_S = 0.2
_TICK_S = Fraction(1, 1000)
_LENGTH = struct.Struct("<I")


class LiveSession(AbstractContextManager["LiveSession"]):
    def __init__(self, pipeline: Pipeline, start: LiveStart) -> None:
        if not (exercise := check_recording(start.recording, pipeline.catalogue())):
            raise BadRequest(
                "A live recording needs its exercise. Name one of those that `rehabscope exercises` lists."
            )
        self._pose, self._hands, self._coach = (
            pipeline.pose,
            exercise.needs_hands,
            Coach(pipeline.signal, exercise, start.recording),
        )
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 (closed on exit; it has no name, so a crash leaves nothing)
        self._arrived, self._newest = threading.Condition(), deque[LiveFrame](maxlen=1)
        self._ended, self._faults = threading.Event(), list[Exception]()
        self._dropped, self._size = 0, (0, 0)

    def __exit__(self, *exception: object) -> None:
        self._ended.set()
        self._spool.close()

    def updates(self, frames: Iterable[LiveFrame]) -> Iterator[LiveUpdate]:
        threading.Thread(target=self._receive, args=(frames,), daemon=True).start()
        thinking, due = threading.Thread(), 0.0
        for frame, keypoints in self._answered():
            self._size = keypoints.width_px, keypoints.height_px
            self._coach.see(frame.time_s, keypoints)
            update = self._coach.update(frame.time_s)
            update.dropped = self._dropped
            if frame.HasField("jpeg"):
                update.keypoints.CopyFrom(keypoints)
            yield update
            if frame.time_s >= due and not thinking.is_alive():  # just after an answer, it delays the next one least
                thinking, due = threading.Thread(target=self._think, daemon=True), frame.time_s + _THINK_EVERY_S
                thinking.start()
        if self._faults:
            raise self._faults[0]

    def store(self, uploads: Uploads, tenant: str, request: CreateAssessmentRequest) -> None:
        """Upload the frames as a recording, and complete the request that has it assessed."""
        frames = self._spooled()
        if not (first := next(frames, None)):
            raise NothingToMeasure("The stream had no frame. Send some before ending it.")
        with streams.scratch() as folder:
            path = folder / ("live.mkv" if first.HasField("jpeg") else "live.csv")
            if first.HasField("jpeg"):
                _write_video(path, chain([first], frames), self._size)
            else:
                formats.write_tracks(
                    path, [track_of(first.keypoints.joints, [(f.time_s, f.keypoints) for f in chain([first], frames)])]
                )
            with path.open("rb") as file:
                header = Upload(
                    id=uuid.uuid4().hex, sha256=hashlib.file_digest(file, "sha256").hexdigest(), size_bytes=file.tell()
                )
            uploads.receive(tenant, header, streams.read(path))
        request.request_id = request.recordings[0].upload_id = header.id
        request.recordings[0].options.name = path.name
        if not request.recordings[0].options.HasField("recorded_at"):  # for once, it was filmed as it arrived
            request.recordings[0].options.recorded_at.GetCurrentTime()

    def _receive(self, frames: Iterable[LiveFrame]) -> None:
        latest_s, kind = -math.inf, None
        try:
            for count, frame in enumerate(frames, 1):
                kind = kind or frame.WhichOneof("content")
                if not (
                    kind and frame.WhichOneof("content") == kind and frame.time_s >= max(latest_s + float(_TICK_S), 0)
                ):
                    raise BadRequest(
                        "A stream's frames must be all pictures or all keypoints, and their times must rise."
                    )
                joints = frame.keypoints.joints
                if count == 1 and kind == "keypoints" and not (joints and len(set(joints) & VOCABULARY) == len(joints)):
                    raise BadRequest("The first frame must name its joints, each once, as docs/formats.md does.")
                limits.check_length(latest_s := frame.time_s, count)
                data = frame.SerializeToString()
                self._spool.write(_LENGTH.pack(len(data)) + data)
                limits.check_size(
                    self._spool.tell(), limits.FILE_BYTES if kind == "jpeg" else limits.KEYPOINT_BYTES // 8
                )
                with self._arrived:
                    self._arrived.wait_for(lambda count=count: count != 2 or not self._newest, 5)  # type: ignore[misc]
                    self._dropped += len(self._newest)
                    self._newest.append(frame)
                    self._arrived.notify_all()
        except Exception as error:
            self._faults.append(error)
        finally:
            with self._arrived:
                self._ended.set()
                self._arrived.notify_all()

    def _taken(self) -> Iterator[LiveFrame]:
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: self._newest or self._ended.is_set())
                if self._faults or not self._newest:
                    return
                frame = self._newest.pop()
                self._arrived.notify_all()
            yield frame

    def _answered(self) -> Iterator[tuple[LiveFrame, Keypoints]]:
        frames, sent = self._taken(), deque[LiveFrame]()
        if not (first := next(frames, None)):
            return
        if not first.HasField("jpeg"):
            yield from ((frame, frame.keypoints) for frame in chain([first], frames))
            return

        def sending() -> Iterator[LiveFrame]:
            for frame in chain([first], frames):
                sent.append(frame)
                yield frame

        yield from ((sent.popleft(), keypoints) for keypoints in self._pose.follow(sending(), self._hands))

    def _think(self) -> None:
        try:
            self._coach.think()
        except Exception as error:
            self._faults.append(error)

    def _spooled(self) -> Iterator[LiveFrame]:
        self._spool.seek(0)
        while head := self._spool.read(_LENGTH.size):
            yield LiveFrame.FromString(self._spool.read(_LENGTH.unpack(head)[0]))


def _write_video(path: Path, frames: Iterable[LiveFrame], size: tuple[int, int]) -> None:
    """The pictures go into the container as they came, with nothing decoded."""
    import av

    with av.open(str(path), "w") as container:
        stream = container.add_mux_stream("mjpeg", width=size[0], height=size[1], time_base=_TICK_S)
        for frame in frames:
            packet = av.Packet(frame.jpeg)
            packet.stream, packet.time_base, packet.is_keyframe = stream, _TICK_S, True
            packet.pts = packet.dts = round(frame.time_s / _TICK_S)
            container.mux(packet)
