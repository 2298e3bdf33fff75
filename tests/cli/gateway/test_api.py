import hashlib
import random

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from rehabscope import Client, formats
from rehabscope.errors import BadRequest, Conflict, NotFound, UnreadableInput
from rehabscope.testkit import simulate
from rehabscope.v1 import Standing, State
from rehabscope.v1 import gateway_pb2 as api
from rehabscope_gateway.store.tables import METADATA

MIB = 2**20


def send(client: Client, header, data):
    chunks = [api.UploadRecordingRequest(chunk=data[at : at + MIB]) for at in range(0, len(data), MIB)]
    return client._ask(client._stub.UploadRecording, iter([api.UploadRecordingRequest(header=header), *chunks])).upload


def test_the_migrations_make_the_tables(site):
    with site.archive.database.transaction(writing=False) as connection:
        assert (
            compare_metadata(MigrationContext.configure(connection, opts={"version_table": "format_version"}), METADATA)
            == []
        )


def test_a_broken_upload_goes_on_where_it_stopped(client, eventually, tmp_path):
    (path := tmp_path / "video").write_bytes(data := random.Random(0).randbytes(11 * MIB))
    header = api.Upload(id="a", size_bytes=len(data), sha256=hashlib.sha256(data).hexdigest())

    def breaking():
        yield api.UploadRecordingRequest(header=header)
        yield from (api.UploadRecordingRequest(chunk=data[at * MIB : (at + 1) * MIB]) for at in range(6))
        eventually(lambda: client.call("GetUpload", id="a").upload.received_bytes)
        call.cancel()

    send(client, header, b"")
    call = client._stub.UploadRecording.future(breaking(), metadata=client._metadata)
    eventually(call.cancelled)
    assert 4 * MIB <= client.call("GetUpload", id="a").upload.received_bytes <= 6 * MIB
    client.upload("a", path)

    assert client.call("GetUpload", id="a").upload.complete


def test_an_upload_with_the_wrong_checksum_is_discarded(site, client, stored_objects):
    before = stored_objects(site)

    with pytest.raises(UnreadableInput, match="checksum"):
        send(client, api.Upload(id="a", size_bytes=4, sha256="0" * 64), b"four")

    with pytest.raises(NotFound):
        client.call("GetUpload", id="a")
    assert stored_objects(site) == before


def test_a_retry_makes_no_duplicate_and_a_request_id_is_for_one_request(client, submit):
    first, again = (submit(client, "P1", request_id="order 1") for _ in range(2))
    client.wait(first.id)

    assert [record.id for record in client.call("ListAssessments").records] == [first.id] == [again.id]
    with pytest.raises(Conflict, match="another request"):
        submit(client, "P2", request_id="order 1")


def test_lists_are_filtered_and_paged(client, submit):
    made = [submit(client, patient) for patient in "ABABA"]
    client.wait(made[-1].id)

    first = client.call("ListAssessments", patient="A", page_size=2)
    last = client.call("ListAssessments", patient="A", page_size=2, page_token=first.next_page_token)

    assert [record.id for record in (*first.records, *last.records)] == [record.id for record in made[::-2]]
    assert not last.next_page_token
    assert len(client.call("ListAssessments", created_from=made[3].created_at).records) == 2
    assert not client.call("ListAssessments", state=State.STATE_FAILED).records
    with pytest.raises(BadRequest, match="page token"):
        client.call("ListAssessments", page_token="' OR 1=1")


def test_a_cancelled_job_has_no_result(client, submit, raise_video):
    ahead, record = submit(client, path=raise_video), submit(client, path=raise_video)

    client.call("CancelAssessment", id=record.id)
    last = client.wait(submit(client).id)

    assert client.call("GetAssessment", id=record.id).record.state == State.STATE_CANCELLED
    assert [event.assessment_id for event in client.events()] == [ahead.id, last.id]


def test_each_change_is_a_revision_and_an_event(client, submit, fetch):
    record = client.wait(submit(client, "A").id)

    def revise(**change):
        return client.call("ReviseAssessment", id=record.id, **change).record

    confirmed, again = (revise(confirm={}, request_id="once") for _ in range(2))
    rescored = revise(rescore={"models": ["correlation"]})
    with pytest.raises(Conflict, match="revision 3"):
        revise(confirm={}, expected_revision=2)
    moved = revise(move={"patient": "B"})
    revise(retract={"reason": "Wrong clip."})

    assert (confirmed.standing, confirmed.revision, again) == (Standing.STANDING_FINAL, 2, confirmed)
    assert rescored.standing == Standing.STANDING_AMENDED
    assert {f.model for f in rescored.assessment.findings} == {f.model for f in record.assessment.findings} | {
        "correlation"
    }
    assert moved.assessment.patient == "B"
    assert not client.call("ListAssessments", patient="A").records
    assert client.call("GetAssessment", id=record.id, revision=1).record == record
    assert {"rehabscope", "kinematics"} <= record.assessment.versions.keys()
    assert b"Retracted" in fetch(client, record, "report.html")
    assert not client.history("B").undated
    with pytest.raises(Conflict):
        revise(confirm={})
    events = list(client.events())
    assert [event.kind for event in events] == ["completed", *["revised"] * 4]
    assert list(client.events(after=events[2].cursor)) == events[3:]


def test_an_examiners_entry_outlasts_scoring_again(client, submit, tmp_path):
    formats.write_tracks(path := tmp_path / "raise.csv", [simulate("shoulder_abduction", side="right").track()])
    record = client.wait(submit(client, path=path, exercise="fma_abduction_90", side="right").id)

    client.call("ReviseAssessment", id=record.id, review={"examiner": "E", "scores": [{"item": "15", "score": 0}]})
    latest = client.call("ReviseAssessment", id=record.id, rescore={}).record

    def scores(own):
        return [finding.value for finding in own.assessment.findings if finding.item == "15"]

    assert (scores(record), scores(latest)) == ([2], [0])


def test_deleting_a_patient_leaves_nothing(site, client, submit, raise_video, stored_objects):
    before = stored_objects(site)
    record = client.wait(submit(client, "Zebedee", raise_video, exports=["overlay"], name="Zebedee.mp4").id)
    assert stored_objects(site) > before

    assert client.call("DeletePatient", patient="Zebedee").deleted == 1

    assert stored_objects(site) == before
    assert list(client.events())[-1].kind == "deleted"
    for table in METADATA.tables:
        assert "Zebedee" not in repr([tuple(row) for row in site.rows(f"SELECT * FROM {table}")])
    assert not any(b"Zebedee" in file.read_bytes() for file in site.folder.rglob("*") if file.is_file())
    if not site.archive.database.embedded:
        assert record.id not in repr(site.rows("SELECT workflow_uuid FROM dbos.workflow_status"))
    with pytest.raises(NotFound):
        client.call("GetAssessment", id=record.id)


def test_pictures_expire_and_results_stay(site_on, submit, raise_video, fetch, eventually, stored_objects):
    with site_on("embedded", media_days=4 / 86_400, lease_s=1) as site:
        site.start()
        client = site.client()
        record = client.wait(submit(client, path=raise_video, exports=["overlay"]).id)
        assert b"data:image/jpeg" in fetch(client, record, "report.html")

        eventually(lambda: len(stored_objects(site)) == 1)

        assert b"data:image/jpeg" not in fetch(client, record, "report.html")
        assert client.call("ReviseAssessment", id=record.id, rescore={}).record.assessment.findings
        with pytest.raises(NotFound, match="expired"):
            fetch(client, record, "overlay.mp4")


@pytest.mark.parametrize("text", ["<script>alert(1)</script>", "=HYPERLINK(1)", "../../outside"])
def test_users_text_stays_text(site, client, submit, fetch, text, stored_objects):
    record = client.wait(submit(client, text, name=f"{text}.csv").id)

    files = {name: fetch(client, record, name) for name in record.files}

    assert record.patient == text
    assert b"<script>alert" not in files["report.html"]
    cells = [cell for name in files if name.endswith(".csv") for cell in files[name].replace(b"\n", b",").split(b",")]
    assert cells
    assert not any(cell.lstrip(b'"').startswith(b"=") for cell in cells)
    assert all(set(key) <= set("0123456789abcdef/") for key in stored_objects(site))
    with pytest.raises(NotFound):
        fetch(client, record, text)
