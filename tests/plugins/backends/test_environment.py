import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from rehabscope.errors import NotSetUp
from rehabscope_backends.environment import Environment

TRIAL = Environment("trial", version="1.10", oldest="1.9", why_no_later="it is untried", dependencies=("needed",))
pytestmark = pytest.mark.usefixtures("blank_settings")


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """A folder that is pip's only source. `trial` declares a dependency that exists nowhere."""
    folder = tmp_path / "wheels"
    folder.mkdir()
    for name, extra in (("trial", "Requires-Dist: unobtainable\n"), ("needed", "")):
        with zipfile.ZipFile(folder / f"{name}-1.10-py3-none-any.whl", "w") as wheel:
            record = f"{name}-1.10.dist-info"
            wheel.writestr(f"{name}.py", "")
            wheel.writestr(f"{record}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.10\n{extra}")
            wheel.writestr(f"{record}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{record}/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


def test_preparing_builds_a_separate_environment_once(wheels, tmp_path):
    with TRIAL.preparing() as python:
        assert python.is_relative_to(tmp_path / "cache")
    assert subprocess.run([python, "-c", "import trial, needed"]).returncode == 0
    assert subprocess.run([python, "-c", "import rehabscope"], capture_output=True).returncode == 1

    for wheel in wheels.iterdir():
        wheel.unlink()
    with TRIAL.preparing() as again:
        assert again == python
    with pytest.raises(NotSetUp, match="not prepared"):
        replace(TRIAL, dependencies=("needed", "another")).python()


def test_a_failed_install_names_its_log_and_leaves_nothing_usable(wheels):
    with pytest.raises(NotSetUp, match=r"prepare\.log"), replace(TRIAL, dependencies=("absent",)).preparing():
        pass
    assert "absent" in (TRIAL.folder / "prepare.log").read_text()
    with pytest.raises(NotSetUp, match="not prepared"):
        TRIAL.python()


def test_a_cache_that_cannot_be_written_names_the_variable(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(NotSetUp, match="REHABSCOPE_CACHE_DIR"), TRIAL.preparing():
        pass


@pytest.mark.parametrize("version", ["1.9", "1.10", "1.10+site.2"])
def test_the_users_own_python_needs_no_build(stand_in, tmp_path, version):
    stand_in("trial", version)
    with TRIAL.preparing() as python:
        assert python.parent == tmp_path / "환경 100%" / "bin"
    assert not (TRIAL.folder / "venv").exists()


@pytest.mark.parametrize(
    ("version", "cause"), [("1.8", "1.8. Run"), ("1.11", "untried"), ("1.10.post1", "untried"), ("2.0", "untried")]
)
def test_another_version_is_refused(stand_in, version, cause):
    stand_in("trial", version)
    with pytest.raises(NotSetUp, match=rf"{cause}.*pip install trial==1\.10"):
        TRIAL.python()


@pytest.mark.parametrize(
    ("python", "cause"), [(sys.executable, "has no trial"), ("absent", "REHABSCOPE_TRIAL_PYTHON names no file")]
)
def test_a_wrong_python_is_refused(monkeypatch, python, cause):
    monkeypatch.setenv("REHABSCOPE_TRIAL_PYTHON", python)
    with pytest.raises(NotSetUp, match=cause):
        TRIAL.python()
