"""Replicas come and go, and their certificates are renewed, under a caller that stays."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rehabscope.errors import Unreachable
from rehabscope.motion import Track
from rehabscope.rpc.remote import RemotePose
from rehabscope.rpc.server import Server
from rehabscope.v1 import Capture, TrackOptions
from rehabscope_pose.servicer import PoseServicer


def eventually(condition):
    deadline = time.monotonic() + 20
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


class NamedPose:
    """Signs its tracks. A call for hands lasts until it is released."""

    def __init__(self, name):
        self.name, self.held, self.released = name, threading.Event(), threading.Event()

    def track(self, recording, options, on_progress):
        if options.hands:
            self.held.set()
            self.released.wait(20)
        return [Track(Capture(source=self.name), ("nose",), np.zeros(1), np.ones((1, 1)), np.ones((1, 1, 2)))]


@pytest.fixture
def answerer(tmp_path):
    (clip := tmp_path / "clip.mp4").write_bytes(bytes(3 * 2**20))
    return lambda remote, hands=False: remote.track(clip, TrackOptions(hands=hands))[0].capture.source


def test_a_video_goes_to_an_idle_replica_and_to_a_busy_one_only_if_all_are(answerer):
    poses = [NamedPose("a"), NamedPose("b")]
    with (
        Server([PoseServicer(poses[0])], "127.0.0.1:0") as first,
        Server([PoseServicer(poses[1])], "127.0.0.1:0") as second,
        ThreadPoolExecutor() as pool,
    ):
        remote, names = RemotePose(f"{first.address},{second.address}"), set()
        eventually(lambda: names.add(answerer(remote)) or len(names) == 2)
        pool.submit(answerer, remote, hands=True)
        (busy,) = eventually(lambda: [pose for pose in poses if pose.held.is_set()])

        while_one_works = {answerer(remote) for _ in range(4)}
        pool.submit(answerer, remote, hands=True)
        eventually(lambda: all(pose.held.is_set() for pose in poses))
        while_both_work = answerer(remote)
        for pose in poses:
            pose.released.set()

    assert while_one_works == names - {busy.name}
    assert while_both_work in names


def test_renewed_certificates_are_used_without_a_restart(answerer, program, monkeypatch, tmp_path):
    def issue(name):
        words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1"
        files = ["-subj", f"/CN={name}", "-out", tmp_path / f"{name}.crt", "-keyout", tmp_path / f"{name}.key"]
        subprocess.run([program("openssl"), *words.split(), *files], check=True, capture_output=True)

    def use(name):
        for part, ending in (("CERT", "crt"), ("KEY", "key"), ("CA", "crt")):
            monkeypatch.setenv(f"REHABSCOPE_TLS_{part}", str(tmp_path / f"{name}.{ending}"))

    issue("site")
    for ending in ("crt", "key"):
        (tmp_path / f"old.{ending}").write_bytes((tmp_path / f"site.{ending}").read_bytes())
    use("site")
    with Server([PoseServicer(NamedPose("a"))], "127.0.0.1:0") as server:
        remote = RemotePose(server.address)
        before = answerer(remote)
        issue("site")

        assert (before, answerer(remote), answerer(RemotePose(server.address))) == ("a", "a", "a")
        use("old")
        with pytest.raises(Unreachable):
            answerer(RemotePose(server.address))
