"""The serving shell, through a real server round a pose service whose pace the test sets."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from rehabscope import errors, limits
from rehabscope.motion import Track
from rehabscope.rpc.calls import Guard
from rehabscope.rpc.remote import RemotePose, RemoteSignal
from rehabscope.rpc.server import Server
from rehabscope.v1 import Capture, MeasureOptions, Progress, TrackOptions, pose_pb2, pose_pb2_grpc
from rehabscope_pose.servicer import PoseServicer

ANY_PORT = "127.0.0.1:0"


class HeldPose:
    """Works until it is released, and then returns a track larger than gRPC's usual limit."""

    def __init__(self):
        self.started, self.released, self.ended = (threading.Event() for _ in range(3))
        self.fault = self.received = None

    def track(self, recording, options, on_progress):
        self.received = recording.name, recording.read_bytes()
        self.started.set()
        try:
            while not self.released.wait(0.02):
                on_progress(Progress(stage="Waiting"))
        finally:
            self.ended.set()
        if self.fault:
            raise self.fault
        frames = 300_000
        return [
            Track(Capture(), ("nose",), np.arange(frames, dtype=float), np.ones((frames, 1)), np.ones((frames, 1, 2)))
        ]


@pytest.fixture
def pose():
    return HeldPose()


@pytest.fixture
def server(pose):
    with Server([PoseServicer(pose)], ANY_PORT, Guard(most_calls=1)) as running:
        yield running


@pytest.fixture
def clip(tmp_path):
    (tmp_path / "Jane Doe.mp4").write_bytes(np.random.default_rng(0).bytes(5 * 2**20))
    return tmp_path / "Jane Doe.mp4"


def test_files_and_tracks_larger_than_a_message_arrive_whole(server, pose, clip):
    pose.released.set()

    (track,) = RemotePose(server.address).track(clip, TrackOptions())

    assert pose.received == ("recording-1.video", clip.read_bytes())
    assert len(track.times) == 300_000


@pytest.mark.parametrize("kind", [errors.BadRequest, errors.OverLimit, errors.NothingToMeasure, errors.NotSetUp])
def test_an_error_keeps_its_kind_and_text(server, pose, clip, kind):
    pose.fault = kind("Too dark, at 45°.")
    pose.released.set()

    with pytest.raises(kind, match="Too dark, at 45°"):
        RemotePose(server.address).track(clip, TrackOptions())


def test_the_text_of_a_crash_reaches_neither_caller_nor_log(server, pose, clip, caplog):
    pose.fault = KeyError("Jane Doe")
    pose.released.set()

    with pytest.raises(errors.RehabscopeError, match="fault of its own") as caught:
        RemotePose(server.address).track(clip, TrackOptions())

    assert "KeyError" in caplog.text
    assert "Jane" not in f"{caught.value}{caplog.text}"


def test_a_callers_deadline_stops_the_work(server, pose, clip):
    remote = RemotePose(server.address)
    remote._timeout_s = 1

    with pytest.raises(errors.TimedOut):
        remote.track(clip, TrackOptions())

    assert pose.ended.wait(5)


def test_a_call_that_never_sends_is_ended(pose):
    silence = threading.Event()
    with Server([PoseServicer(pose)], ANY_PORT, Guard(longest_s=0.3)) as server:
        call = pose_pb2_grpc.PoseServiceStub(grpc.insecure_channel(server.address)).Track(iter(silence.wait, True))

        assert call.code() == grpc.StatusCode.CANCELLED
    silence.set()


def test_a_full_server_says_so_and_stays_healthy(server, pose, clip):
    health = health_pb2_grpc.HealthStub(grpc.insecure_channel(server.address))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(RemotePose(server.address).track, clip, TrackOptions())
        assert pose.started.wait(10)
        with pytest.raises(errors.Busy):
            RemotePose(server.address).track(clip, TrackOptions())
        status = health.Check(health_pb2.HealthCheckRequest(service="rehabscope.v1.PoseService")).status
        pose.released.set()

    assert status == health_pb2.HealthCheckResponse.SERVING
    assert first.result()


def test_stopping_lets_a_call_finish_and_refuses_new_ones(server, pose, clip):
    with ThreadPoolExecutor() as pool:
        under_way = pool.submit(RemotePose(server.address).track, clip, TrackOptions())
        assert pose.started.wait(10)
        stopping = pool.submit(server.stop)
        time.sleep(0.5)
        with pytest.raises(errors.Unreachable):
            RemotePose(server.address).track(clip, TrackOptions())
        assert not stopping.done()
        pose.released.set()

    assert under_way.result()


def test_an_upload_past_the_limit_is_refused_before_any_work(server, pose, clip, monkeypatch):
    monkeypatch.setattr(limits.check_size, "__defaults__", (2**20,))
    requests = [pose_pb2.TrackRequest(options={}), *[pose_pb2.TrackRequest(chunk=bytes(2**19))] * 3]

    call = pose_pb2_grpc.PoseServiceStub(grpc.insecure_channel(server.address)).Track(iter(requests))

    assert call.code() == grpc.StatusCode.OUT_OF_RANGE
    assert not pose.started.is_set()


def test_a_stream_must_start_with_its_options(server):
    stub = pose_pb2_grpc.PoseServiceStub(grpc.insecure_channel(server.address))

    assert stub.Track(iter([pose_pb2.TrackRequest(chunk=b"x")])).code() == grpc.StatusCode.INVALID_ARGUMENT


def test_a_port_is_never_shared(server, pose):
    with pytest.raises(errors.NotSetUp, match="taken"):
        Server([PoseServicer(pose)], server.address)


def test_the_wrong_service_at_an_address_is_named(server):
    with pytest.raises(errors.Unreachable, match=r"signal service at .* is not there"):
        RemoteSignal(server.address).measure([], MeasureOptions())
