"""Pose, signal and scoring in other processes, behind the interfaces of `rehabscope.services`."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from rehabscope import wire
from rehabscope.files import check_input
from rehabscope.motion import Kinematics, Track, Visit
from rehabscope.rpc import streams
from rehabscope.rpc.connection import Connection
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
_Request = TypeVar("_Request")


def _requests(kind: Callable[..., _Request], options: Any, chunks: Iterable[bytes]) -> Iterator[_Request]:
    yield kind(options=options)
    yield from (kind(chunk=chunk) for chunk in chunks)


class RemotePose(Connection):
    def __init__(self, address: str) -> None:
        super().__init__("pose service", address)
        self._stub = PoseServiceStub(self._channel)

    def track(self, recording: Path, options: TrackOptions, on_progress: OnProgress = ignore) -> list[Track]:
        check_input(recording)
        answer = bytearray()
        with streams.scratch() as folder:
            file, sent = streams.as_file(recording, folder), TrackOptions()
            sent.CopyFrom(options)
            sent.suffix = file.suffix
            for response in self._stream(self._stub.Track, _requests(pose_pb2.TrackRequest, sent, streams.read(file))):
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


class RemoteSignal(Connection):
    def __init__(self, address: str) -> None:
        super().__init__("signal service", address)
        self._stub = SignalServiceStub(self._channel)

    def measure(self, tracks: Sequence[Track], options: MeasureOptions) -> Kinematics:
        requests = _requests(signal_pb2.MeasureRequest, options, streams.split(wire.encode_tracks(tracks)))
        return wire.decode_kinematics(b"".join(r.chunk for r in self._stream(self._stub.Measure, requests)))

    def segment(self, kinematics: Kinematics, spans: Sequence[Set]) -> list[Set]:
        options, chunks = signal_pb2.SegmentOptions(spans=spans), streams.split(wire.encode_kinematics(kinematics))
        return list(self._ask(self._stub.Segment, _requests(signal_pb2.SegmentRequest, options, chunks)).sets)


class RemoteScoring(Connection):
    def __init__(self, address: str) -> None:
        super().__init__("scoring service", address)
        self._stub = ScoringServiceStub(self._channel)

    def describe(self) -> Catalogue:
        return self._look_up(self._stub.Describe, scoring_pb2.DescribeRequest()).catalogue

    def recognise(self, kinematics: Kinematics) -> list[Set]:
        chunks = streams.split(wire.encode_kinematics(kinematics))
        return list(self._ask(self._stub.Recognise, (scoring_pb2.RecogniseRequest(chunk=c) for c in chunks)).spans)

    def score(self, visit: Visit, models: Sequence[str]) -> list[Finding]:
        options, chunks = scoring_pb2.ScoreOptions(models=models), streams.split(wire.encode_visit(visit))
        return list(self._ask(self._stub.Score, _requests(scoring_pb2.ScoreRequest, options, chunks)).findings)
