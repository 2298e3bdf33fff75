import os
import shutil
import tarfile
from functools import cache
from pathlib import Path

import pytest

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
            archive.extractall(folder, filter="data")
        return folder / name

    return unpack


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or _missing(f"needs {name} on PATH")
