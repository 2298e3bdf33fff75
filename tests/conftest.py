import os
import shutil
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).with_name("rehabscope"))
SHARED_DATA = Path(os.environ.get("REHABSCOPE_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")


def _missing(reason):
    """A user may lack the real data or an outside program. CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        _missing("needs the real recordings in ../shared/data or REHABSCOPE_TEST_DATA")
    return SHARED_DATA


@pytest.fixture(scope="session")
def unpacked(shared_data, tmp_path_factory):
    @cache
    def unpack(name):
        folder = tmp_path_factory.mktemp(name)
        with tarfile.open(shared_data / f"{name}.tar.xz") as archive:
            archive.extractall(folder)
        return folder / name

    return unpack


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or _missing(f"needs {name} on PATH")


@pytest.fixture(scope="session")
def pose_service():
    from rehabscope.plugin import Plugins
    from rehabscope_pose.service import PoseService

    return PoseService(Plugins.installed())


@pytest.fixture(scope="session")
def tracked(shared_data, pose_service):
    """The tracks of a real clip, named without its ending. Tests share them, so must not change them."""
    from rehabscope.v1 import TrackOptions

    @cache
    def track(name, rate_hz, hands):
        (path,) = (shared_data / "videos").glob(f"{name}.*")
        return pose_service.track(path, TrackOptions(sample_rate_hz=rate_hz, hands=hands))

    return lambda name, rate_hz=15, hands=False: list(track(name, rate_hz, hands))


@pytest.fixture(scope="session")
def measured():
    """The kinematics of some tracks, and the whole recording as one set of a built-in exercise."""
    from rehabscope.v1 import MeasureOptions, Set
    from rehabscope_exercises import rehabscope_exercises
    from rehabscope_signal.service import SignalService

    service, exercises = SignalService(), {exercise.id: exercise for exercise in rehabscope_exercises()}

    def measure(tracks, exercise, side="", **options):
        kinematics = service.measure(tracks, MeasureOptions(**options))
        exercise = exercises[exercise] if isinstance(exercise, str) else exercise
        span = Set(exercise=exercise, side=side, start_s=kinematics.times[0], end_s=kinematics.times[-1])
        return kinematics, service.segment(kinematics, [span])[0]

    return measure


@pytest.fixture(scope="session")
def command():
    return COMMAND


@pytest.fixture
def rehabscope(tmp_path):
    """Runs the installed command in an empty folder."""

    def run(*arguments, env=None, status=0):
        environment = os.environ | {"COLUMNS": "200"} | (env or {})
        words = [COMMAND, *map(os.fsdecode, arguments)]
        done = subprocess.run(words, capture_output=True, text=True, cwd=tmp_path, env=environment, timeout=300)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """No test reads a user's models, or leaves tracks in their data folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REHABSCOPE_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.delenv("REHABSCOPE_MODELS_DIR", raising=False)
        yield


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    """The manifest of twelve simulated people, who each raise their arms twice. The label follows the right arm."""
    from rehabscope import formats
    from rehabscope.testkit import Impairment, simulate

    folder, lines = tmp_path_factory.mktemp("clinic"), ["file,person,exercise,side,label,group"]
    for person in range(12):
        for take in range(2):
            reach = 0.35 + 0.055 * person + 0.01 * take
            motion = simulate("shoulder_abduction", repetitions=2, rate_hz=15, impairment=Impairment("right", reach))
            formats.write_tracks(folder / f"{person}-{take}.csv", [motion.track()])
            group = "stroke" if person < 6 else "healthy"
            lines.append(f"{person}-{take}.csv,P{person},shoulder_abduction,both,{50 * reach:.1f},{group}")
    (folder / "clinic.csv").write_text("\n".join(lines) + "\n")
    return folder / "clinic.csv"


@pytest.fixture(scope="session")
def clinic_cohort(clinic):
    from rehabscope_lab import cohort

    return cohort.load(str(clinic), scale=(0, 50))


@pytest.fixture(scope="session")
def kimore(unpacked):
    from rehabscope_lab import cohort

    return cohort.load(f"kimore:{unpacked('kimore')}")


@pytest.fixture(scope="session")
def node_packages(program, tmp_path_factory):
    """The node_modules of tests/node/package.json."""
    folder = shutil.copytree(Path(__file__).with_name("node"), tmp_path_factory.mktemp("npm") / "node")
    subprocess.run([program("npm"), "install", "--silent", "--ignore-scripts", "--no-audit"], cwd=folder, check=True)
    return folder / "node_modules"
