"""A laptop's own store of visits, for `assess --patient` and `progress`. It is the one that `serve` would use."""

import hashlib
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from rehabscope.assessor import Input
from rehabscope.motion import Visit
from rehabscope.rpc import streams
from rehabscope.v1 import Assessment, AssessOptions, History, Record
from rehabscope.v1.gateway_pb2 import CreateAssessmentRequest
from rehabscope_gateway.archive import Archive
from rehabscope_gateway.outputs import faceless
from rehabscope_gateway.revising import mark_revised
from rehabscope_gateway.settings import read_settings
from rehabscope_gateway.store.records import check_reference

TENANT = "default"


def keep(visit: Visit, inputs: Sequence[Input]) -> History:
    """Store the result without any picture. A patient's same files assessed again take the earlier result's place."""
    archive, patient = Archive(read_settings()), visit.assessment.patient
    check_reference(patient)
    digest = hashlib.sha256(f"{patient}\n".encode())  # one video may show two patients
    for recording in inputs:
        for file in sorted(recording.path.iterdir()) if recording.path.is_dir() else [recording.path]:
            for chunk in streams.read(file) if file.is_file() else ():
                digest.update(chunk)
    options = AssessOptions(patient=patient)
    if earlier := archive.records.made_by(TENANT, digest.hexdigest()):
        if earlier.revision > 1:  # what a person has entered cannot be measured again
            return archive.history(TENANT, patient)
        archive.delete(TENANT, [earlier.id])
    record = archive.records.create(
        TENANT, CreateAssessmentRequest(request_id=digest.hexdigest(), options=options), archive.settings.most_queued
    )
    archive.complete(TENANT, record.id, faceless(visit), options, {})
    return archive.history(TENANT, patient)


def amend(before: Assessment, after: Assessment, examiner: str) -> History | None:
    """Give the kept visit that `before` is of a revision with the examiner's entries."""
    if not before.patient:
        return None
    archive = Archive(read_settings())

    def edit(connection: Connection, row: Any, record: Record) -> str | None:
        if record.assessment != before:
            return None
        record.assessment.CopyFrom(after)
        mark_revised(record, "reviewed", examiner)
        return "revised"

    for record in archive.records.of_patient(TENANT, before.patient):
        if record.assessment == before != after:
            archive.records.change(TENANT, record.id, edit)
    return archive.history(TENANT, before.patient)


def history(patient: str) -> History:
    return Archive(read_settings()).history(TENANT, patient)


def forget(patient: str) -> int:
    """Delete every visit of a patient, and say how many there were."""
    archive = Archive(read_settings())
    check_reference(patient, required=True)
    deleted = archive.delete(TENANT, archive.records.forget_patient(TENANT, patient))
    archive.files.sweep()  # no gateway will do it later, so a file that stays is an error
    return len(deleted)
