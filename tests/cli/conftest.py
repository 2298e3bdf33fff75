import os
import subprocess
from contextlib import ExitStack
from functools import cached_property
from unittest import mock

import pytest

from rehabscope import Client, formats
from rehabscope.testkit import Camera, Impairment, film, simulate
from rehabscope_gateway.access import SCOPES, Access
from rehabscope_gateway.archive import Archive
from rehabscope_gateway.settings import read_settings


class Site(ExitStack):
    """One installation: its stores, its keys, and the processes of `rehabscope serve` that share them."""

    def __init__(self, command, folder, **settings):
        super().__init__()
        self.command, self.folder, self.env, self.processes = command, folder, {}, []
        self.set(data_dir=folder, **settings)

    def set(self, **settings):
        self.env |= {f"REHABSCOPE_{name.upper()}": str(value) for name, value in settings.items()}

    def start(self, *arguments, address="127.0.0.1:0", env=None, under=(), wait=True):
        words = [*under, self.command, "serve", *arguments, "--listen", address]
        environment = os.environ | self.env | (env or {})
        process = self.enter_context(subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment))
        self.callback(process.kill)
        process.address = process.stdout.readline().split()[-1] if wait else address
        self.processes.append(process)
        return process

    @property
    def address(self):
        return self.processes[-1].address

    @property
    def first_key(self):
        return (self.folder / "key").read_text().strip()

    def client(self, key=None, **options):
        return self.enter_context(Client(self.address, 120, key or self.first_key, **options))

    @cached_property
    def archive(self):
        """For looking behind the API."""
        with mock.patch.dict(os.environ, self.env):
            return Archive(read_settings())

    def key(self, tenant="default", scopes=SCOPES):
        return Access(self.archive.settings, self.archive.database).create_key(tenant, "test", scopes)

    def rows(self, query):
        with self.archive.database.transaction(writing=False) as connection:
            return connection.exec_driver_sql(query).all()


@pytest.fixture(scope="session")
def new_site(command, tmp_path_factory):
    return lambda **settings: Site(command, tmp_path_factory.mktemp("site"), **settings)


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
