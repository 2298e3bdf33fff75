"""Pose, signal and scoring in other processes, behind the interfaces of `rehabscope.services`."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from rehabscope import wire
from rehabscope.errors import Busy
from rehabscope.files import check_input
from rehabscope.motion import Kinematics, Track, Visit
from rehabscope.rpc import streams
from rehabscope.rpc.connection import Connection
from rehabscope.rpc.context import IF_IDLE, LONGEST_CALL_S
from rehabscope.services import OnProgress, ignore
from rehabscope.v1 import (
    Catalogue,
    Finding,
    Keypoints,
    LiveFrame,
    MeasureOptions,
    Set,
    TrackOptions,
    pose_pb2,
    scoring_pb2,
    signal_pb2,
)
from rehabscope.v1.pose_pb2_grpc import PoseServiceStub
from rehabscope.v1.scoring_pb2_grpc import ScoringServiceStub
from rehabscope.v1.signal_pb2_grpc import SignalServiceStub

_FRAME_S = 30.0
_IDLE_TRIES = 8
_KEEP_ALIVE = (  # a replica whose node is lost sends no goodbye
    ("grpc.keepalive_time_ms", 15_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
)


def _requests[Request](kind: Callable[..., Request], options: Any, chunks: Iterable[bytes]) -> Iterator[Request]:
    yield kind(options=options)
    yield from (kind(chunk=chunk) for chunk in chunks)


class RemotePose(Connection[PoseServiceStub]):
    _stub_kind, _options = PoseServiceStub, _KEEP_ALIVE

    def __init__(self, address: str) -> None:
        super().__init__("pose service", address)

    def track(self, recording: Path, options: TrackOptions, on_progress: OnProgress = ignore) -> list[Track]:
        check_input(recording)
        with streams.scratch() as folder:
            file, sent = streams.as_file(recording, folder), TrackOptions()
            sent.CopyFrom(options)
            sent.suffix = file.suffix
            # In plain turns, a replica would be given a second long video while another had nothing to do.
            for _ in range(_IDLE_TRIES):
                with suppress(Busy):
                    return self._track(file, sent, on_progress, (IF_IDLE, "1"))
            return self._track(file, sent, on_progress)

    def _track(
        self, file: Path, options: TrackOptions, on_progress: OnProgress, *headers: tuple[str, str]
    ) -> list[Track]:
        answer, requests = bytearray(), _requests(pose_pb2.TrackRequest, options, streams.read(file))
        for response in self._stream(self._stub.Track, requests, *headers):
            if response.HasField("progress"):
                on_progress(response.progress)
            answer += response.chunk
        return wire.decode_tracks(bytes(answer))

    def follow(self, frames: Iterable[LiveFrame], hands: bool) -> Iterator[Keypoints]:
        answered = threading.Semaphore(0)

        def requests() -> Iterator[pose_pb2.FollowRequest]:  # gRPC would otherwise send them all at once
            for frame in frames:
                yield pose_pb2.FollowRequest(frame=frame, hands=hands)
                if not answered.acquire(timeout=_FRAME_S):
                    return

        for response in self._stream(self._stub.Follow, requests()):
            yield response.keypoints
            answered.release()

    def render_overlay(
        self, video: Path, kinematics: Kinematics, sets: Sequence[Set], blur_faces: bool, out: Path
    ) -> None:
        overlay = wire.encode_overlay(kinematics, sets)
        options = pose_pb2.OverlayOptions(blur_faces=blur_faces, overlay_bytes=len(overlay))
        requests = _requests(pose_pb2.RenderOverlayRequest, options, chain(streams.split(overlay), streams.read(video)))
        with out.open("wb") as file:
            file.writelines(response.chunk for response in self._stream(self._stub.RenderOverlay, requests))


class RemoteSignal(Connection[SignalServiceStub]):
    _stub_kind, _options = SignalServiceStub, _KEEP_ALIVE

    def __init__(self, address: str) -> None:
        super().__init__("signal service", address)

    def measure(self, tracks: Sequence[Track], options: MeasureOptions) -> Kinematics:
        requests = _requests(signal_pb2.MeasureRequest, options, streams.split(wire.encode_tracks(tracks)))
        return wire.decode_kinematics(b"".join(r.chunk for r in self._stream(self._stub.Measure, requests)))

    def segment(self, kinematics: Kinematics, spans: Sequence[Set]) -> list[Set]:
        options, chunks = signal_pb2.SegmentOptions(spans=spans), streams.split(wire.encode_kinematics(kinematics))
        return list(self._ask(self._stub.Segment, _requests(signal_pb2.SegmentRequest, options, chunks)).sets)


class RemoteScoring(Connection[ScoringServiceStub]):
    _stub_kind, _options = ScoringServiceStub, _KEEP_ALIVE

    def __init__(self, address: str, timeout_s: float = LONGEST_CALL_S) -> None:
        super().__init__("scoring service", address, timeout_s)

    def describe(self) -> Catalogue:
        return self._look_up(self._stub.Describe, scoring_pb2.DescribeRequest()).catalogue

    def recognise(self, kinematics: Kinematics) -> list[Set]:
        chunks = streams.split(wire.encode_kinematics(kinematics))
        return list(self._ask(self._stub.Recognise, (scoring_pb2.RecogniseRequest(chunk=c) for c in chunks)).spans)

    def score(self, visit: Visit, models: Sequence[str]) -> list[Finding]:
        options, chunks = scoring_pb2.ScoreOptions(models=models), streams.split(wire.encode_visit(visit))
        return list(self._ask(self._stub.Score, _requests(scoring_pb2.ScoreRequest, options, chunks)).findings)
