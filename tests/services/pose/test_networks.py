"""Workers, devices, weights and back ends."""

import os
import subprocess
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from rehabscope.errors import BadRequest, NotSetUp
from rehabscope.plugin import Plugins
from rehabscope.settings import cache_dir
from rehabscope.testkit import simulate
from rehabscope.v1 import TrackOptions
from rehabscope_backends.mediapipe.backend import ENVIRONMENT
from rehabscope_pose import service
from rehabscope_pose.networks import runtime, store
from rehabscope_pose.service import PoseService

SAMPLED = TrackOptions(sample_rate_hz=15)


@pytest.mark.parametrize("hands", [False, True])
def test_one_worker_and_several_give_the_same_tracks(hands, filmed, write_video, monkeypatch, tmp_path):
    patient = simulate("squat", repetitions=1, period_s=1, rate_hz=15)
    passer = patient.moved(np.outer(np.linspace(-2, 2, len(patient.times)), [1, 0, 0]) + np.array([0, 0, -0.6]))
    path = write_video(tmp_path / "crossing.mp4", filmed(patient, passer, width_px=640)[10:35])
    results = []
    for cores in (1, 7):
        monkeypatch.setattr(service, "allowed_cores", lambda cores=cores: cores)
        results.append(PoseService(Plugins()).track(path, TrackOptions(hands=hands)))
    for one, several in zip(*results, strict=True):
        for name in ("times", "confidence", "pixels", "positions"):
            np.testing.assert_array_equal(getattr(one, name), getattr(several, name))


def test_two_videos_at_once_do_not_disturb_each_other(raises, pose_service):
    with ThreadPoolExecutor(2) as callers:
        for (track,) in callers.map(pose_service.track, [raises.path] * 2, [SAMPLED] * 2):
            np.testing.assert_array_equal(track.pixels, raises.result.tracks[0].pixels)


def test_unknown_device_is_refused():
    with pytest.raises(BadRequest, match="cpu or cuda"):
        PoseService(Plugins(), "tpu")


def test_cuda_without_its_package_is_an_error(monkeypatch):
    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(NotSetUp, match="CUDA was asked for"):
        PoseService(Plugins(), "cuda")


@pytest.fixture
def cpu_as_cuda(monkeypatch):
    """ONNX Runtime as it is with the GPU package and no GPU: it offers CUDA, and quietly runs on the CPU."""

    class Session(runtime.onnxruntime.InferenceSession):
        batches = []  # noqa: RUF012

        def __init__(self, path, options, **_):
            super().__init__(path, options, providers=["CPUExecutionProvider"])

        def run(self, outputs, inputs):
            self.batches.append(len(inputs["pictures"]))
            return super().run(outputs, inputs)

    monkeypatch.setattr(runtime.onnxruntime, "InferenceSession", Session)
    offered = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: offered)
    monkeypatch.setattr(runtime.onnxruntime, "preload_dlls", lambda: None)
    return Session


def test_cuda_that_falls_back_to_the_cpu_is_an_error(cpu_as_cuda):
    with pytest.raises(NotSetUp, match="CUDA was asked for"):
        PoseService(Plugins(), "cuda").load()


def test_batches_give_the_tracks_that_single_frames_do(raises, cpu_as_cuda, monkeypatch):
    monkeypatch.setattr(runtime, "_HAS_VNNI", False)  # a GPU runs the floats
    (single,) = PoseService(Plugins()).track(raises.path, SAMPLED)
    cpu_as_cuda.get_providers = lambda _: ["CUDAExecutionProvider"]
    cpu_as_cuda.batches.clear()
    (track,) = PoseService(Plugins(), "cuda").track(raises.path, SAMPLED)
    assert set(cpu_as_cuda.batches) == {runtime.GPU_BATCH}
    assert len(cpu_as_cuda.batches) < len(track.times)
    np.testing.assert_allclose(track.pixels, single.pixels, atol=0.01)


@pytest.mark.skipif(not runtime._HAS_VNNI, reason="this CPU runs no 8-bit layers")
@pytest.mark.parametrize(("name", "hands"), [("squat_oblique", False), ("fist_open_close_fast_left", True)])
def test_8_bit_layers_find_the_points_that_floats_do(name, hands, shared_data, tracked, monkeypatch):
    """On people whom the calibration never saw."""
    rounded = tracked(name, 30, True)[0] if hands else tracked(name)[0]
    monkeypatch.setattr(runtime, "_HAS_VNNI", False)
    options = TrackOptions(sample_rate_hz=30 if hands else 15, hands=hands)
    exact = PoseService(Plugins()).track(shared_data / "videos" / f"{name}.mp4", options)[0]
    apart = np.linalg.norm(rounded.pixels - exact.pixels, axis=-1)[:, -42 if hands else 0 :]
    assert 0 < np.nanmedian(apart) < 0.003 * max(exact.capture.width_px, exact.capture.height_px)


@pytest.mark.skipif("CUDAExecutionProvider" not in runtime.onnxruntime.get_available_providers(), reason="needs a GPU")
def test_cuda_gives_the_cpus_angles_within_a_degree(shared_data, measured, monkeypatch):
    monkeypatch.setattr(runtime, "_HAS_VNNI", False)  # a GPU runs the floats
    clip = shared_data / "videos/squat_oblique.mp4"
    cpu, cuda = (measured(PoseService(Plugins(), each).track(clip, SAMPLED), "squat")[0] for each in ("cpu", "cuda"))
    assert np.nanmax([np.abs(cuda.angles[name] - angle) for name, angle in cpu.angles.items()]) < 1


def test_failed_batch_fails_its_callers_and_no_later_one():
    def run(pictures):
        time.sleep(0.01)
        if pictures.max() == 255:
            raise MemoryError
        return [pictures * 2]

    network = runtime.batched(run)
    with pytest.raises(MemoryError):
        network(np.array(255))
    with ThreadPoolExecutor(40) as callers:
        assert list(callers.map(network, np.arange(100))) == [[2 * number] for number in range(100)]


@pytest.fixture
def pip(monkeypatch):
    """Stands in for pip. It delivers a wheel whose networks hold `content`, or fails if that is None."""

    def deliver(content):
        def run(command, **_):
            if content is not None:
                with zipfile.ZipFile(Path(command[command.index("--dest") + 1]) / "mediapipe.whl", "w") as wheel:
                    for graph in (store.BODY_DETECTOR, store.BODY, store.PALM_DETECTOR, store.HAND):
                        wheel.writestr(
                            f"mediapipe/modules/{graph.name.removesuffix('_full')}/{graph.name}.tflite", content
                        )
            return subprocess.CompletedProcess(command, int(content is None))

        monkeypatch.setattr(subprocess, "run", run)

    return deliver


@pytest.mark.parametrize(("content", "words"), [(b"other weights", "wrong hash"), (None, "rehabscope prepare")])
def test_wrong_or_absent_weights_are_refused_and_not_cached(content, words, pip, tmp_path):
    pip(content)
    with pytest.raises(NotSetUp, match=words):
        store.prepare(tmp_path)
    assert not list(tmp_path.rglob("*.onnx"))


def test_full_cache_needs_no_download(pose_service, pip):
    pose_service.load()
    pip(None)
    assert store.HAND.file(store.prepare(cache_dir()), integer=True).is_file()


def test_damaged_cache_says_what_to_delete(tmp_path):
    (tmp_path / f"{store.BODY.name}.onnx").write_bytes(b"half a file")
    with pytest.raises(NotSetUp, match=r"damaged\. Delete"):
        runtime.load(tmp_path, store.BODY, "cpu")


def test_mediapipe_back_end_finds_the_same_raises(raises, pose_service, measured):
    try:
        ENVIRONMENT.python()
    except NotSetUp as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    (track,) = pose_service.track(raises.path, TrackOptions(sample_rate_hz=15, backend="mediapipe"))
    kinematics, found = measured([track], "shoulder_abduction")
    assert (track.capture.source, bool(track.stills)) == ("mediapipe", True)
    assert [repetition.side for repetition in found.repetitions] == ["left", "left"]
    assert np.nanmax(kinematics.angles["left_shoulder_elevation"]) == pytest.approx(90, abs=8)


def test_back_end_without_fingers_refuses_a_hand_exercise(raises, pose_service):
    with pytest.raises(BadRequest, match="does not find fingers"):
        pose_service.track(raises.path, TrackOptions(backend="mediapipe", hands=True))
