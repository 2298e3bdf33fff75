import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.rpc import error_details_pb2
from grpc_status import rpc_status

import rehabscope_local
from rehabscope import Client, formats
from rehabscope.errors import NoSpace, NotFound, Unreachable
from rehabscope.testkit import simulate
from rehabscope.v1 import State
from rehabscope.v1 import gateway_pb2 as api

ASSESSMENTS = int(os.environ.get("REHABSCOPE_TEST_ASSESSMENTS", "20"))
POISON = """
import os
from rehabscope_signal.service import SignalService
measure = SignalService.measure
SignalService.measure = lambda self, tracks, given: os._exit(9) if given.mirrored else measure(self, tracks, given)
"""


@pytest.mark.parametrize("stores", ["embedded", "shared"])
def test_each_acknowledged_assessment_ends_once_whatever_is_killed(
    stores, site_on, request, submit, free_ports, tmp_path
):
    paths = [tmp_path / f"{count}.csv" for count in (2, 3, 4)]
    for path in paths:
        formats.write_tracks(path, [simulate("shoulder_abduction", repetitions=int(path.stem), rate_hz=15).track()])
    expected = [rehabscope_local.assess(path, exercise="shoulder_abduction", side="both") for path in paths]
    roles, chance = ["gateway", "gateway", "pose", "signal", "scoring"], random.Random(8)
    addresses = [f"127.0.0.1:{port}" for port in free_ports(len(roles))]

    peers = {f"{role}_address": address for role, address in zip(roles[2:], addresses[2:], strict=True)}

    with site_on(stores, lease_s=2, **peers) as site:
        running = [site.start(role, address=address) for role, address in zip(roles, addresses, strict=True)]
        client = site.enter_context(Client(",".join(addresses[:2]), 120, site.first_key))
        client.catalogue()
        records, pool = [], site.enter_context(ThreadPoolExecutor(4))
        for round_ in range(ASSESSMENTS // 4):
            records += pool.map(
                lambda number: submit(client, path=paths[number % 3]), range(len(records), len(records) + 4)
            )
            time.sleep(chance.uniform(0, 0.2))
            victim = round_ if round_ < len(roles) else chance.randrange(len(roles))
            running[victim].kill()
            running[victim].wait()
            if stores == "shared" and round_ % 10 == 2:
                request.getfixturevalue("postgres").crash()
            running[victim] = site.start(roles[victim], address=addresses[victim])

        results = [client.wait(record.id).assessment for record in records]

        assert results == [expected[number % 3] for number in range(ASSESSMENTS)]
        assert Counter(event.assessment_id for event in client.events()) == {record.id: 1 for record in records}
        assert site.rows("SELECT count(*) FROM revisions") == [(ASSESSMENTS,)]


def test_a_recording_that_kills_its_worker_fails_alone(site_on, submit, eventually, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(POISON)
    poisoned = {"PYTHONPATH": str(tmp_path)}
    with site_on("embedded", attempts=2) as site:
        site.set(scoring_address=site.start("scoring").address, pose_address=site.start("pose").address)
        worker = site.start("signal", env=poisoned)
        site.set(signal_address=worker.address)
        site.start("gateway")
        client = site.client()
        bad, good = submit(client, mirrored=True), submit(client)

        for _ in range(2):
            assert worker.wait(60) == 9
            worker = site.start("signal", address=worker.address, env=poisoned)

        assert client.wait(good.id).state == State.STATE_COMPLETED
        assert client.call("GetAssessment", id=bad.id).record.failure.reason == "CRASHED"


def test_a_full_queue_says_when_to_try_again_and_a_missing_worker_is_waited_for(
    site_on, submit, free_ports, raise_keypoints
):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    with site_on("embedded", most_queued=1, attempts=1, signal_address=address) as site:
        site.set(scoring_address=site.start("scoring").address, pose_address=site.start("pose").address)
        site.start("gateway")
        client, retry = site.client(), error_details_pb2.RetryInfo()
        record = submit(client)
        client.upload("next", raise_keypoints)
        request = api.CreateAssessmentRequest(
            request_id="next", recordings=[{"upload_id": "next", "options": {"name": "a.csv"}}]
        )

        with pytest.raises(grpc.RpcError) as caught:
            client._stub.CreateAssessment(request, metadata=client._metadata)
        site.start("signal", address=address)

        assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert any(detail.Unpack(retry) for detail in rpc_status.from_call(caught.value).details)
        assert retry.retry_delay.seconds
        assert client.wait(record.id).state == State.STATE_COMPLETED


def test_a_full_disk_is_named_and_leaves_no_debris(site_on, submit, program, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    (large := tmp_path / "large.mp4").write_bytes(random.randbytes(12 * 2**20))
    mounted = [program("unshare"), "-rm", "sh", "-c", 'mount -t tmpfs -o size=6m small "$0" && exec "$@"', disk]
    with site_on("embedded", files_url=disk.as_uri()) as site:
        server, client = site.start(under=mounted), site.client(patience_s=0)

        with pytest.raises(NoSpace, match="disk for recordings is full"):
            submit(client, path=large)

        assert [name for _, _, names in os.walk(f"/proc/{server.pid}/root{disk}") for name in names] == []
        assert client.wait(submit(client).id).state == State.STATE_COMPLETED


def test_a_dead_object_store_is_named_and_waited_for(site_on, s3, submit, eventually, stored_objects):
    with site_on("shared", lease_s=1) as site:
        site.start(env={"AWS_TIMEOUT": "1s"})
        client = site.client(patience_s=0)
        s3.process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(Unreachable, match="object store does not answer"):
                submit(client, request_id="visit")
        finally:
            s3.process.send_signal(signal.SIGCONT)

        assert client.wait(submit(site.client(), request_id="visit").id).state == State.STATE_COMPLETED
        with site.archive.database.transaction() as connection:  # an hour passes
            connection.exec_driver_sql("UPDATE objects SET expires = 0 WHERE owner IS NULL")
        eventually(lambda: not site.rows("SELECT key FROM objects WHERE owner IS NULL"))
        assert stored_objects(site) == {f"{key[:2]}/{key}" for (key,) in site.rows("SELECT key FROM objects")}


@pytest.mark.parametrize("stores", ["embedded", "shared"])
def test_an_abandoned_upload_is_swept_up(stores, site_on, raise_keypoints, eventually, stored_objects):
    with site_on(stores, lease_s=1, upload_hours=2 / 3600) as site:
        site.start()
        site.client().upload("left", raise_keypoints)
        assert stored_objects(site)

        eventually(lambda: not stored_objects(site))

        with pytest.raises(NotFound):
            site.client().call("GetUpload", id="left")


def test_a_killed_job_leaves_no_recording_behind(site_on, submit, raise_video, eventually, tmp_path):
    with site_on("embedded", lease_s=1) as site:
        site.env["TMPDIR"] = str(tmp_path)
        server = site.start()
        record = submit(site.client(), path=raise_video)
        eventually(lambda: list(tmp_path.glob("*/files/*")))
        server.kill()
        server.wait()

        site.start()

        assert site.client().wait(record.id).assessment.recordings[0].repetition_count == 2
        eventually(lambda: not list(tmp_path.glob("rehabscope-*")), 10)
