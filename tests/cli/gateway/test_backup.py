"""The scripts of docs/backup.md, and stores that an earlier release wrote."""

import base64
import hashlib
import json
import os
import re
import stat
import subprocess
import tarfile
from pathlib import Path

import pytest

from rehabscope.errors import NotFound, Unauthenticated
from rehabscope.v1 import Event, History, Record, State
from rehabscope.v1.gateway_pb2 import CreateAssessmentRequest

PAGE = (Path(__file__).parents[3] / "docs/backup.md").read_text()
HEADINGS = {"embedded": "the embedded stores", "shared": "PostgreSQL and S3"}


def script(verb, stores):
    return re.search(rf"## {verb} {HEADINGS[stores]}\n.*?```sh\n(.*?)```", PAGE, re.DOTALL)[1]


def shell(text, site, backup):
    """With none of this machine's own settings, so that it can reach only the test's stores."""
    env = site.env | {"PATH": os.environ["PATH"], "HOME": str(backup.parent), "BACKUP": str(backup)}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(["sh", "-c", text], env=env, text=True, **pipes)


def everything(client, fetch, record_id):
    """Each revision, with each of its files."""
    latest = client.call("GetAssessment", id=record_id).record
    revisions = [client.call("GetAssessment", id=record_id, revision=n + 1).record for n in range(latest.revision)]
    return [(record, {name: fetch(record, name) for name in record.files}) for record in revisions]


@pytest.fixture
def download(tmp_path):
    def using(client):
        def fetch(record, name):
            client.download(record.id, name, tmp_path / "download", record.revision)
            return (tmp_path / "download").read_bytes()

        return fetch

    return using


def start_job(site, client, tenant, path):
    """As a gateway leaves a job that it is at work on. None is dispatched, so it stays so while the backup is taken."""
    client.upload("under-way", path)
    options = {"exercise": "shoulder_abduction", "side": "both", "name": path.name}
    request = CreateAssessmentRequest(request_id="r", recordings=[{"upload_id": "under-way", "options": options}])
    record = site.archive.records.create(tenant, request, 10)

    def run(connection, row, record):
        record.state = State.STATE_RUNNING
        return ""

    return site.archive.records.change(tenant, record.id, run)


@pytest.mark.parametrize("stores", HEADINGS)
def test_a_backup_of_a_running_gateway_restores_whole(
    stores, site_on, submit, download, program, stored_objects, raise_keypoints, tmp_path
):
    for name in ("rclone", *(["sqlite3"] if stores == "embedded" else ["pg_dump", "pg_restore", "psql"])):
        program(name)
    backup = tmp_path / "a backup"
    with site_on(stores, lease_s=600) as old, site_on(stores, lease_s=1) as new:
        old.start()
        client, other_key = old.client(), old.key("other")
        kept, forgotten = (client.wait(submit(client, patient).id) for patient in ("kept", "forgotten"))
        client.call("ReviseAssessment", id=kept.id, confirm={})
        client.call("ReviseAssessment", id=kept.id, move={"patient": "moved"})
        others = old.client(other_key).wait(submit(old.client(other_key), "kept").id)
        under_way = start_job(old, client, "default", raise_keypoints)
        before, events = everything(client, download(client), kept.id), list(client.events())
        listed = {f"{key[:2]}/{key}": owner for key, owner in old.rows("SELECT key, owner FROM objects")}
        contents = {path: bytes(old.archive.files._store.get(path).bytes()) for path in listed}
        audit = client.call("ListAuditEntries").entries

        backing_up = shell(script("Back up", stores).replace("\nrclone", "\necho half; read _\nrclone"), old, backup)
        assert backing_up.stdout.readline() == "half\n", backing_up.stderr.read()
        client.call("DeletePatient", patient="forgotten")
        late, late_key = client.wait(submit(client, "late").id), old.key()
        last_read = list(client.events())[-1].cursor
        assert (backing_up.communicate("\n")[1], backing_up.returncode) == ("", 0)
        surviving = set(listed) & stored_objects(old)
        old.processes[0].kill()

        restoring = shell(script("Restore", stores), new, backup)
        printed, errors = restoring.communicate()
        assert (errors, restoring.returncode) == ("", 0)
        assert forgotten.id in printed
        assert set(printed.splitlines()) == {f"Gone: {listed[path]}" for path in set(listed) - surviving}
        restored = {path: bytes(new.archive.files._store.get(path).bytes()) for path in stored_objects(new)}
        assert restored == {
            path: contents[path] for path in surviving
        }  # and none of the late one's, which no row lists
        new.start()
        client = new.client(new.first_key if stores == "embedded" else old.first_key)

        assert client.call("ListAuditEntries").entries[: len(audit)] == audit[:]
        assert len(before) == 3
        assert everything(client, download(client), kept.id) == before
        assert new.client(other_key).call("GetAssessment", id=others.id).record == others
        assert client.wait(under_way.id).assessment.findings == kept.assessment.findings
        with pytest.raises(NotFound):
            client.call("GetAssessment", id=late.id)
        with pytest.raises(Unauthenticated):
            new.client(late_key).call("ListAssessments")
        assert client.call("DeletePatient", patient="forgotten").deleted == 1
        assert list(client.events())[: len(events)] == events
        assert [(event.assessment_id, event.kind) for event in client.events(after=last_read)] == [
            (under_way.id, "completed"),
            (forgotten.id, "deleted"),
        ]
        assert stored_objects(new) == {f"{key[:2]}/{key}" for (key,) in new.rows("SELECT key FROM objects")}

        assert stat.S_IMODE(backup.stat().st_mode) == 0o700
        for verb in ("Back up", "Restore"):  # neither overwrites
            refused = shell(script(verb, stores), new, backup)
            assert re.search("exists|not empty", refused.communicate()[1])
            assert refused.returncode


def test_stores_of_format_1_open_whole(new_site, download):
    with new_site() as site:
        with tarfile.open(Path(__file__).with_name("stores") / "format-1.tar.xz") as archive:
            archive.extractall(site.folder)
        answers = json.loads((site.folder / "answers.json").read_text())
        failed, *revisions = (Record.FromString(base64.b64decode(each)) for each in answers["records"])
        site.start()
        client = site.client()

        found = everything(client, download(client), revisions[0].id)

        assert [record.change for record in revisions] == ["completed", "reviewed", "confirmed"]
        assert [record for record, _ in found] == revisions
        assert client.call("GetAssessment", id=failed.id).record == failed
        assert list(client.events()) == [Event.FromString(base64.b64decode(each)) for each in answers["events"]]
        assert client.history("P1") == History.FromString(base64.b64decode(answers["history"]))
        files = found[-1][1]
        assert hashlib.sha256(files["angles.csv"]).hexdigest() == answers["angles_sha256"]
        assert b"Confirmed by a clinician" in files["report.html"]
        assert b"Scored by the examiner: E1" in files["fhir.json"]
        rescored = client.call("ReviseAssessment", id=revisions[0].id, rescore={}).record
        assert rescored.revision == 4
        assert [f.value for f in rescored.assessment.findings if f.model == "examiner: E1"] == [1]
