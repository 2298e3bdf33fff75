"""Gateways on both kinds of store."""

import uuid

import pytest

from rehabscope.assessor import Input
from rehabscope.v1 import AssessOptions, RecordingOptions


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
