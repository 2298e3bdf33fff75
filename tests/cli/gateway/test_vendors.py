"""Vendors' own scoring services, as real processes beside a gateway."""

import json
import signal

import pytest

from rehabscope.assessor import Input
from rehabscope.errors import BadRequest
from rehabscope.v1 import AssessOptions, RecordingOptions
from rehabscope_gateway.vendors.discovery import listed

PLUGIN = """
import os, threading
from rehabscope.plugin import about, hookimpl
from rehabscope.v1 import Finding, ModelInfo, Needs
from rehabscope_exercises import rehabscope_exercises as built_in


class Model:
    def __init__(self, name, answer, default=False):
        self.answer = answer
        self.info = ModelInfo(name=name, version="7", default=default, needs=Needs(exercises=["shoulder_abduction"]))

    def score(self, performances, affected_side):
        for performance in performances:
            yield about(self.answer(performance), performance)


def told(performance):
    recording = performance.recording
    seen = [recording.name, recording.HasField("recorded_at"), len(performance.kinematics.body.stills)]
    return Finding(code="acme.count", value=performance.set.repetition_count, evidence=f"Was told {seen}.")


@hookimpl
def rehabscope_models():
    return [
        Model("acme.count", told, default=True),
        Model("acme.unasked", told, default=True),
        Model("acme.hangs", lambda _: threading.Event().wait()),
        Model("acme.forges", lambda _: Finding(code="affected_side", label="left")),
        Model("other.dies", lambda _: os._exit(9)),
    ]


@hookimpl
def rehabscope_exercises():
    (exercise,) = [each for each in built_in() if each.id == "shoulder_abduction"]
    (own := type(exercise)()).CopyFrom(exercise)
    own.id = "acme.wings"
    return [own]
"""


@pytest.fixture(scope="module")
def vendors(new_site, tmp_path_factory, free_ports):
    """One package, served as the vendors acme and other. The vendor absent never starts."""
    folder = tmp_path_factory.mktemp("vendor")
    (folder / "acme_models.py").write_text(PLUGIN)
    (package := folder / "acme-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[rehabscope]\nacme = acme_models\n")
    allowed = "acme.count,acme.hangs,acme.forges,other.*,absent.reach,quality"
    with new_site(vendor_models=allowed, vendor_timeout_s=2, model_timeout_s=1) as site:
        site.acme, site.other = (site.start("scoring", env={"PYTHONPATH": str(folder)}) for _ in range(2))
        site.set(vendors=f"acme={site.acme.address} other={site.other.address} absent=127.0.0.1:{free_ports(1)[0]}")
        site.start()
        yield site


@pytest.fixture
def assess(vendors, raise_keypoints):
    def findings(*models):
        client = vendors.client()
        assessment = client.assess(raise_keypoints, exercise="shoulder_abduction", side="both", models=models)
        return {finding.model: finding for finding in assessment.findings}

    return findings


def test_a_vendor_offers_only_allowed_models_under_its_own_name(vendors):
    catalogue = vendors.client().catalogue()

    names = sorted(info.name for info in catalogue.models if "." in info.name)
    assert names == ["absent.reach", "acme.count", "acme.forges", "acme.hangs", "other.dies"]
    assert [info.name for info in catalogue.models].count("quality") == 1
    assert [each.id for each in catalogue.exercises if "." in each.id] == ["acme.wings"]
    assert list(catalogue.broken_plugins) == ["absent"]


def test_a_model_that_is_not_allowed_cannot_be_asked_for(assess):
    with pytest.raises(BadRequest, match=r"no model 'acme\.unasked'"):
        assess("acme.unasked")


def test_a_finding_reaches_report_and_fhir_and_its_model_learns_nothing_of_the_patient(
    vendors, raise_keypoints, raise_video, fetch
):
    client, when = vendors.client(), {"seconds": 1_700_000_000}
    inputs = [
        Input(path, RecordingOptions(exercise=exercise, side="both", name=f"Jane Doe{path.suffix}", recorded_at=when))
        for path, exercise in ((raise_keypoints, "acme.wings"), (raise_video, "shoulder_abduction"))
    ]

    record = client.wait(client.submit(inputs, AssessOptions(patient="P1")).id)

    (finding,) = [each for each in record.assessment.findings if each.model.startswith("acme")]
    assert (finding.model, finding.model_version, finding.recording, finding.set) == ("acme.count", "7", 2, 1)
    assert (finding.value, finding.evidence) == (2, "Was told ['', False, 0].")
    assert record.assessment.recordings[0].repetition_count == 2
    assert b"Was told" in fetch(client, record, "report.html")
    codes = json.dumps(
        [each["resource"].get("code") for each in json.loads(fetch(client, record, "fhir.json"))["entry"]]
    )
    assert "acme.count" in codes
    assert [f.abstention.reason for f in record.assessment.findings if f.model == "absent"] == ["model_failed"]


def test_a_model_that_hangs_dies_or_forges_costs_its_own_finding_only(assess, vendors):
    for _ in range(2):  # the second time one is still hanging, and the other still dead
        found = assess("acme.count", "acme.hangs", "acme.forges", "other.dies", "absent.reach", "abnormality")

        assert found["acme.count"].value == 2
        assert not found["abnormality"].abstention.reason.endswith("_failed")
        assert {name: f.evidence for name, f in found.items() if f.abstention.reason == "model_failed"} == {
            "acme.hangs": "This model did not answer in time.",
            "acme.forges": "This model gave an invalid finding.",
            "other.dies": "This model did not answer.",
            "absent.reach": "This model did not answer.",
        }
    assert vendors.other.poll() == 9


def test_a_frozen_vendor_costs_its_own_findings_and_is_used_again_when_it_thaws(assess, vendors):
    vendors.acme.send_signal(signal.SIGSTOP)
    try:
        frozen = assess()
    finally:
        vendors.acme.send_signal(signal.SIGCONT)

    assert frozen["acme.count"].evidence == "This model did not answer in time."
    assert frozen.keys() == (thawed := assess()).keys()
    assert thawed["acme.count"].value == 2


@pytest.mark.parametrize("entries", ["127.0.0.1:5", "acme=", "acme=host", "a.b=host:5", "a=host:5 a=host:6"])
def test_a_wrong_list_is_refused(entries):
    with pytest.raises(BadRequest, match="HOST:PORT"):
        listed(entries)
