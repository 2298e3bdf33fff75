import base64
import json
import subprocess
from pathlib import Path

import pytest
from fhir.resources.R4B.bundle import Bundle

from rehabscope.v1 import CareContext
from rehabscope_gateway.fhir import CODES

pytestmark = pytest.mark.parametrize("site", ["embedded"], indirect=True)
CODE_SYSTEM = Path(__file__).parents[3] / "docs/fhir-codes.json"
CONTEXT = CareContext(
    patient_system="urn:example:mrn",
    encounter={"system": "urn:example:encounter", "value": "E1"},
    order={"system": "urn:example:order", "value": "O1"},
)


@pytest.fixture
def faults(program, node_packages, tmp_path):
    def check(resource):
        (tmp_path / "resource.json").write_text(json.dumps(resource))
        script = node_packages.with_name("validate.js")
        return json.loads(subprocess.check_output([program("node"), script, tmp_path / "resource.json"]))

    return check


def of_kind(bundle, kind):
    return [entry["resource"] for entry in bundle["entry"] if entry["resource"]["resourceType"] == kind]


@pytest.mark.parametrize("exercise", ["shoulder_abduction", "fma_abduction_90"])
def test_the_bundle_is_valid_and_uses_published_codes(client, submit, fetch, faults, exercise):
    side = "left" if exercise == "fma_abduction_90" else "both"
    record = submit(
        client, "P 1|&", context=CONTEXT, exercise=exercise, side=side, recorded_at={"seconds": 1_790_000_000}
    )
    bundle = json.loads(fetch(client, client.wait(record.id), "fhir.json"))

    Bundle.model_validate(bundle)
    assert faults(bundle) == []
    observations, (report,) = of_kind(bundle, "Observation"), of_kind(bundle, "DiagnosticReport")
    assert report["subject"]["identifier"] == {"system": "urn:example:mrn", "value": "P 1|&"}
    assert (report["encounter"]["identifier"]["value"], report["basedOn"][0]["identifier"]["value"]) == ("E1", "O1")
    assert base64.b64decode(report["presentedForm"][0]["data"]) == fetch(client, record, "report.html")
    references = {each["reference"] for each in (*report["result"], *(own["device"] for own in observations))}
    assert references == {entry["fullUrl"] for entry in bundle["entry"][:-1]}
    assert {own["valueQuantity"]["code"] for own in observations if "valueQuantity" in own} <= {
        "deg",
        "1",
        "%",
        "s",
        "{score}",
        "{times_the_limit}",
    }
    codings = [
        coding for own in (report, *observations) for coding in own["code"]["coding"] if coding["system"] == CODES
    ]
    assert {coding["code"] for coding in codings} <= {
        each["code"] for each in json.loads(CODE_SYSTEM.read_text())["concept"]
    }


def test_the_code_system_is_valid_and_the_validators_do_find_faults(site, faults):
    system = json.loads(CODE_SYSTEM.read_text())

    assert (system["url"], faults(system)) == (CODES, [])
    assert len(faults(system | {"status": "nonsense", "colour": "red"})) >= 2


def test_every_revision_updates_the_same_resources(client, submit, fetch):
    record = client.wait(submit(client, "P1").id)
    bundles = [json.loads(fetch(client, record, "fhir.json"))]
    for change in ({"confirm": {}}, {"rescore": {}}, {"retract": {}}):
        client.call("ReviseAssessment", id=record.id, **change)
        bundles.append(json.loads(fetch(client, record, "fhir.json")))

    requests = [
        sorted((entry["request"]["method"], entry["request"]["url"]) for entry in each["entry"]) for each in bundles
    ]
    assert requests == [sorted(set(requests[0]))] * 4
    assert all(method == "PUT" and "?identifier=" in url for method, url in requests[0])
    statuses = [{entry["resource"]["status"] for entry in each["entry"][1:]} for each in bundles]
    assert statuses == [{"preliminary"}, {"final"}, {"amended"}, {"entered-in-error"}]
