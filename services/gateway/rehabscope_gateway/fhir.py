"""A record as a FHIR R4 transaction. Every entry is a conditional update, so posting it again changes nothing."""

import base64
import hashlib
import json
import re
import uuid
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from rehabscope.angles import in_words, joint_of, sides_of
from rehabscope.exercises import typical
from rehabscope.forms import EXAMINER
from rehabscope.v1 import Assessment, Finding, Identifier, Record, Recording, Standing

type Json = dict[str, Any]
CODES, _IDS = "urn:rehabscope:fhir:codes", "urn:rehabscope:fhir:id"
_LOINC, _SNOMED, _UCUM = "http://loinc.org", "http://snomed.info/sct", "http://unitsofmeasure.org"
_CATEGORIES = "http://terminology.hl7.org/CodeSystem/observation-category"
_RANGES = {
    ("shoulder_flexion", "shoulder_elevation"): "41389-8",
    ("shoulder_abduction", "shoulder_elevation"): "41381-5",
}
_SITES = {"left shoulder": "91775009", "right shoulder": "91774008", "left knee": "82169009", "right knee": "6757004"}
_JOINT_RANGE = "364564000"
_STATUSES = {
    Standing.STANDING_PRELIMINARY: "preliminary",
    Standing.STANDING_FINAL: "final",
    Standing.STANDING_AMENDED: "amended",
    Standing.STANDING_ENTERED_IN_ERROR: "entered-in-error",
}


def bundle(record: Record, earlier: Sequence[Record], report: bytes) -> bytes:
    """An observation that an earlier revision had and this one lacks is sent as entered in error."""
    current = dict(_observations(record.assessment))
    withdrawn = {key: own for before in earlier for key, own in _observations(before.assessment) if key not in current}
    versions = dict(record.assessment.versions)
    device = _entry(
        "Device",
        f"device-{_digest(repr(sorted(versions.items())))}",
        {
            "deviceName": [{"name": "rehabscope", "type": "user-friendly-name"}],
            "version": [{"type": {"text": part}, "value": version} for part, version in sorted(versions.items())],
        },
    )
    shared = {"status": _STATUSES[record.standing], "issued": record.changed_at.ToJsonString(), **_context(record)}
    observations = [
        _entry(
            "Observation",
            f"{record.id}-{_digest(key)}",
            shared | own | {"device": {"reference": device["fullUrl"]}} | status,
        )
        for group, status in ((current, {}), (withdrawn, {"status": "entered-in-error"}))
        for key, own in group.items()
    ]
    filmed = [recording for recording in record.assessment.recordings if recording.HasField("recorded_at")]
    summary = " ".join(finding.evidence for finding in record.assessment.findings if finding.headline)
    whole = {
        "code": _concept("movement_assessment"),
        **(_effective(min(filmed, key=lambda recording: recording.recorded_at.seconds)) if filmed else {}),
        "result": [{"reference": each["fullUrl"]} for each in observations[: len(current)]],
        "conclusion": f"Retracted. {record.remark}".strip()
        if record.standing == Standing.STANDING_ENTERED_IN_ERROR
        else summary,
        "presentedForm": [
            {"contentType": "text/html", "title": "Movement report", "data": base64.b64encode(report).decode()}
        ],
    }
    entries = [device, *observations, _entry("DiagnosticReport", record.id, shared | whole)]
    return json.dumps(_pruned({"resourceType": "Bundle", "type": "transaction", "entry": entries}), indent=1).encode()


def _observations(assessment: Assessment) -> Iterator[tuple[str, Json]]:
    """Each under a key that stays the same from one revision to the next."""
    for number, recording in enumerate(assessment.recordings, 1):
        sensor = "a depth sensor" if recording.capture.depth_measured else "video"
        method = {"text": f"{'Simulated. ' * recording.capture.simulated}Estimated from {sensor}"}
        for place, own in enumerate(recording.sets, 1):
            common = {
                "category": _category("exam"),
                "method": method,
                "note": [{"text": own.exercise.name}],
                **_effective(recording),
            }
            count = {"code": _concept("repetition_count"), "valueQuantity": _quantity(own.repetition_count, "1")}
            yield f"{number} {place} count", common | count
            for angle in own.exercise.angles:
                for side in sides_of(angle):
                    for code in ("greatest_angle", "range_of_motion"):
                        if measure := typical(own, side, code, angle):
                            concept = _concept(f"{code}.{angle}")
                            if code == "range_of_motion":
                                concept["coding"].append({"system": _SNOMED, "code": _JOINT_RANGE})
                            elif loinc := _RANGES.get(
                                (own.exercise.id, angle)
                            ):  # a goniometer reads where the arm stops
                                concept["coding"].append({"system": _LOINC, "code": loinc})
                            site, value = _site(side, joint_of(angle)), _quantity(measure.value, "deg")
                            yield (
                                f"{number} {place} {side} {code} {angle}",
                                common | {"code": concept, "bodySite": site, "valueQuantity": value},
                            )
    for finding in assessment.findings:
        if not finding.HasField("abstention"):
            where = (
                (finding.side, finding.item)
                if finding.item
                else (
                    finding.model,
                    finding.recording,
                    finding.set,
                    finding.repetition,
                    finding.side,
                    finding.joint,
                    finding.phase,
                )
            )
            yield repr((finding.code, *where)), _finding(finding, assessment)


def _finding(finding: Finding, assessment: Assessment) -> Json:
    recordings = assessment.recordings
    simulated = "Simulated. " * any(recording.capture.simulated for recording in recordings)
    by = (
        f"Scored by the {finding.model}"
        if finding.model.startswith(EXAMINER)
        else f"Estimated by {finding.model}, version {finding.model_version}"
    )
    label = (
        {"text": in_words(finding.label), "coding": [{"system": CODES, "code": _code(f"answer.{finding.label}")}]}
        if finding.label
        else None
    )
    valued = finding.HasField("value")
    return {
        "category": _category("survey" if finding.item or finding.code.endswith("total") else "exam"),
        "code": _concept(".".join(filter(None, (finding.code, finding.item)))),
        "bodySite": _site(finding.side, finding.joint),
        "method": {"text": simulated + by},
        "note": [{"text": " ".join(filter(None, (finding.phase and f"While {finding.phase}.", finding.evidence)))}],
        **(
            {"valueQuantity": _quantity(finding.value, finding.unit), "interpretation": [label]}
            if valued
            else {"valueCodeableConcept": label}
        ),
        **(
            _effective(recordings[finding.recording - 1])
            if 0 < finding.recording <= len(recordings)
            else _effective(recordings[0])
        ),
    }


def _entry(kind: str, identifier: str, fields: Json) -> Json:
    return {
        "fullUrl": uuid.uuid5(uuid.NAMESPACE_URL, f"{_IDS}/{identifier}").urn,
        "resource": {"resourceType": kind, "identifier": [{"system": _IDS, "value": identifier}], **fields},
        "request": {"method": "PUT", "url": f"{kind}?identifier={quote(f'{_IDS}|{identifier}', safe='')}"},
    }


def _context(record: Record) -> Json:
    """By the hospital's own identifiers, since its resources' ids are not known here."""

    def reference(kind: str, identifier: Identifier) -> Json | None:
        return (
            {"type": kind, "identifier": {"system": identifier.system, "value": identifier.value}}
            if identifier.value
            else None
        )

    return {
        "subject": reference("Patient", Identifier(system=record.context.patient_system, value=record.patient)),
        "encounter": reference("Encounter", record.context.encounter),
        "basedOn": [reference("ServiceRequest", record.context.order)],
    }


def _concept(code: str) -> Json:
    return {"coding": [{"system": CODES, "code": _code(code)}], "text": in_words(code).replace(".", ": ")}


def _code(name: str) -> str:
    return re.sub(r"\s+", "_", name.strip())


def _category(code: str) -> list[Json]:
    return [{"coding": [{"system": _CATEGORIES, "code": code}]}]


def _site(side: str, joint: str) -> Json:
    name = f"{side} {joint}".strip()
    return {"text": name, "coding": [{"system": _SNOMED, "code": _SITES[name]}] if name in _SITES else []}


def _quantity(value: float, unit: str) -> Json:
    unit = "{score}" if not unit else "1" if not unit.isascii() or " " in unit else unit  # UCUM has neither
    return {"value": round(value, 2), "unit": unit, "system": _UCUM, "code": unit}


def _effective(recording: Recording) -> Json:
    return {"effectiveDateTime": recording.recorded_at.ToJsonString()} if recording.HasField("recorded_at") else {}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _pruned(value: Any) -> Any:
    """FHIR allows no empty string, list or object."""
    if isinstance(value, dict):
        return {key: kept for key, each in value.items() if (kept := _pruned(each)) not in (None, "", [], {})}
    if isinstance(value, list):
        return [kept for each in value if (kept := _pruned(each)) not in (None, "", [], {})]
    return value
