import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from unittest import mock

import psycopg
import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from rehabscope import Client, formats
from rehabscope.testkit import Camera, Impairment, film, simulate
from rehabscope_gateway.access import SCOPES, Access
from rehabscope_gateway.archive import Archive
from rehabscope_gateway.settings import read_settings

from .image import Image

ROOT = Path(__file__).parents[2]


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


def _free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.fixture(scope="session")
def free_ports():
    return _free_ports


@pytest.fixture(scope="session")
def eventually():
    return _eventually


class Postgres:
    def __init__(self, control, folder):
        self.control, self.folder, (self.port,) = control, folder, _free_ports(1)
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        self.run("initdb", "-o", "--auth=trust --username=test --no-sync --encoding=UTF8")
        self.run("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k {folder}")

    def run(self, *words):
        subprocess.run([self.control, "-s", "-D", "data", *words], cwd=self.folder, user=self.user, check=True)

    def crash(self):
        self.run("restart", "-l", "log", "-m", "immediate")

    def new_database(self):
        name, server = f"site_{uuid.uuid4().hex}", f"postgresql://test@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


@pytest.fixture(scope="session")
def postgres(program):
    control = max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None) or program("pg_ctl")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(control, folder)
        yield server
        server.run("stop", "-m", "immediate")


class S3:
    def __init__(self, weed, folder):
        names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        ports = _free_ports(len(names))
        self.endpoint = f"http://127.0.0.1:{ports[0]}"
        self.words = [weed, "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        self.words += ["-master.telemetry=false", "-volume.max=100", "-master.volumeSizeLimitMB=64"]
        self.words += ["-master.raftHashicorp", "-s3.port.iceberg=0", *map("-{}={}".format, names, ports, strict=True)]
        self.env = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}  # it takes these as its own
        self.process = subprocess.Popen(
            self.words, cwd=folder, env=os.environ | self.env, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
        )
        self.env |= {"AWS_ENDPOINT": self.endpoint, "AWS_ALLOW_HTTP": "true"}

    def ready(self):
        """The first write makes the bucket."""
        with mock.patch.dict(os.environ, self.env), suppress(BaseError, OSError):
            return S3Store("records", retry_config={"max_retries": 0}).put("ready", b"1")


@pytest.fixture(scope="session")
def s3(program, tmp_path_factory):
    server = S3(program("weed"), tmp_path_factory.mktemp("s3"))
    with ExitStack() as stack:
        stack.callback(server.process.kill)
        _eventually(server.ready, 40)
        yield server


@pytest.fixture(scope="session")
def repository(program, tmp_path_factory):
    """The working tree as a repository, so that uncommitted changes are tested and ignored files are not."""
    copy = tmp_path_factory.mktemp("repository")

    def git(*words, cwd=copy):
        return subprocess.run([program("git"), *words], cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout

    for name in git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    for words in (["init", "-q"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "copy"]):
        git(*words)
    return copy


@pytest.fixture(scope="session")
def image(repository, program, tmp_path_factory):
    return Image(repository, tmp_path_factory.mktemp("image"), program("unshare"))


@pytest.fixture(scope="session")
def clean_install(image):
    """The bin folder of a new environment that the Dockerfile's steps made. The networks are in ../cache.

    Tests share it, so one that installs something removes it again.
    """
    return image.prefix / "bin"
