"""A laptop's own store of visits, for `assess --patient` and `progress`. It is the one that `serve` would use."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

from rehabscope.assessor import Input
from rehabscope.errors import NotFound
from rehabscope.motion import Visit
from rehabscope.rpc import streams
from rehabscope.v1 import AssessOptions, History
from rehabscope.v1.gateway_pb2 import CreateAssessmentRequest
from rehabscope_gateway.archive import Archive
from rehabscope_gateway.outputs import faceless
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
    archive.records.withdraw(TENANT, digest.hexdigest())
    record = archive.records.create(
        TENANT, CreateAssessmentRequest(request_id=digest.hexdigest(), options=options), archive.settings.most_queued
    )
    archive.complete(TENANT, record.id, faceless(visit), options, {})
    return archive.history(TENANT, patient)


def history(patient: str) -> History:
    return Archive(read_settings()).history(TENANT, patient)


def forget(patient: str) -> int:
    """Delete every visit of a patient, and say how many there were."""
    archive = Archive(read_settings())
    check_reference(patient, required=True)
    ids = archive.records.forget_patient(TENANT, patient)
    for assessment_id in ids:
        with suppress(NotFound):
            archive.records.delete(TENANT, assessment_id)
    archive.files.sweep()
    archive.database.forget()
    return len(ids)
