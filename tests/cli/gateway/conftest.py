"""Real stores on loopback: PostgreSQL, and SeaweedFS as S3."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

import psycopg
import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from rehabscope.assessor import Input
from rehabscope.v1 import AssessOptions, RecordingOptions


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
        self.words += ["-master.raftHashicorp", "-s3.port.iceberg=0", *map("-{}={}".format, names, ports)]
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
def site_on(new_site, request):
    def make(stores, **settings):
        site = new_site(**settings)
        if stores == "shared":
            database = request.getfixturevalue("postgres").new_database()
            site.set(database_url=database, files_url=f"s3://records/{uuid.uuid4().hex}")
            site.env |= request.getfixturevalue("s3").env
        return site

    return make


@pytest.fixture(scope="session", params=["embedded", "shared"])
def site(request, site_on):
    """A gateway that many tests use, each as a tenant of its own."""
    with site_on(request.param) as site:
        site.start()
        yield site


@pytest.fixture
def client(site):
    return site.client(site.key(uuid.uuid4().hex))


@pytest.fixture(scope="session")
def submit(raise_keypoints):
    def send(client, patient="", path=raise_keypoints, context=None, request_id="", exports=(), **given):
        options = RecordingOptions(**{"exercise": "shoulder_abduction", "side": "both", "name": path.name} | given)
        return client.submit(
            [Input(path, options)], AssessOptions(patient=patient, exports=exports), context, request_id
        )

    return send


@pytest.fixture
def fetch(tmp_path):
    def download(client, record, name):
        client.download(record.id, name, tmp_path / "download")
        return (tmp_path / "download").read_bytes()

    return download


@pytest.fixture(scope="session")
def stored_objects():
    """What the object store itself lists."""
    return lambda site: {each["path"] for each in site.archive.files._store.list().collect()}
