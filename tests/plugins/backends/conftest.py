import os
import sys
import sysconfig
import time
import venv
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest

from rehabscope.errors import NotSetUp


@pytest.fixture
def blank_settings(tmp_path, monkeypatch):
    """Nothing prepared, and none of the user's own variables."""
    for name in list(os.environ):
        if name.startswith(("REHABSCOPE_MEDIAPIPE", "REHABSCOPE_OPENPIFPAF")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("REHABSCOPE_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def stand_in(blank_settings, tmp_path, monkeypatch):
    """Points a back end at a real environment that holds numpy and an imitation of its package."""

    def install(package, version, **modules):
        root = tmp_path / "환경 100%"
        venv.create(root, symlinks=True, clear=True)
        site = Path(sysconfig.get_path("purelib", "venv", {"base": str(root)}))
        (site / "numpy.pth").write_text(str(Path(np.__file__).parents[1]))
        (site / f"{package}-{version}.dist-info").mkdir()
        (site / f"{package}-{version}.dist-info/METADATA").write_text(f"Name: {package}\nVersion: {version}\n")
        (site / package).mkdir()
        for name, source in {"__init__": "", **modules}.items():
            (site / package / f"{name}.py").write_text(source)
        monkeypatch.setenv(f"REHABSCOPE_{package.upper()}_PYTHON", str(root / "bin" / Path(sys.executable).name))

    return install


@pytest.fixture(scope="session")
def prepared():
    """The real package's Python. A user may not have prepared it; CI must."""

    def python(environment):
        try:
            return environment.python()
        except NotSetUp as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))

    return python


@pytest.fixture(scope="session")
def clip(shared_data):
    def frames(name, stop=None, step=1):
        with av.open(shared_data / "videos" / f"{name}.mp4") as video:
            for frame in islice(video.decode(video=0), 0, stop, step):
                yield frame.time, frame.to_ndarray(format="rgb24")

    return frames


@pytest.fixture(scope="session")
def ends():
    """Whether a process is gone within five seconds. One that waits only for init to reap it counts as gone."""

    def is_gone(pid):
        try:
            os.kill(pid, 0)
            return sys.platform == "linux" and Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
        except ProcessLookupError, FileNotFoundError:
            return True

    return lambda pid: any(is_gone(pid) or time.sleep(0.05) for _ in range(100))
