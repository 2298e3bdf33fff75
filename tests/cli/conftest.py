import os
import subprocess
from contextlib import contextmanager

import pytest

from rehabscope import formats
from rehabscope.testkit import Camera, Impairment, film, simulate


@pytest.fixture(scope="session")
def serving(command):
    """Starts `rehabscope serve` on a free port, and gives its process and address."""

    @contextmanager
    def serve(*arguments, env=None):
        words = [command, "serve", *arguments, "--listen", "127.0.0.1:0"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=os.environ | (env or {})) as process:
            try:
                yield process, process.stdout.readline().split()[-1]
            finally:
                process.terminate()

    return serve


@pytest.fixture(scope="session")
def weak_right_arm():
    return simulate("shoulder_abduction", repetitions=2, period_s=2, rate_hz=15, impairment=Impairment("right", 0.45))


@pytest.fixture(scope="session")
def raise_video(tmp_path_factory, weak_right_arm):
    return film(
        tmp_path_factory.mktemp("video") / "raise.mp4", weak_right_arm, camera=Camera(width_px=640, height_px=480)
    )


@pytest.fixture(scope="session")
def raise_keypoints(tmp_path_factory, weak_right_arm):
    formats.write_tracks(path := tmp_path_factory.mktemp("keypoints") / "raise.csv", [weak_right_arm.track()])
    return path
