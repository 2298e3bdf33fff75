"""What each kind of revision does to a record."""

from copy import deepcopy
from typing import Any

from sqlalchemy import Connection

from rehabscope.errors import BadRequest, Conflict
from rehabscope.findings import choose_models
from rehabscope.forms import EXAMINER, Entered, forms_of, reviewed
from rehabscope.motion import Visit
from rehabscope.services import Scoring
from rehabscope.v1 import Assessment, Finding, Record, Standing
from rehabscope.v1.gateway_pb2 import ReviseAssessmentRequest
from rehabscope_gateway.archive import Archive
from rehabscope_gateway.outputs import SHEET
from rehabscope_gateway.store.records import check_reference

_CHANGES = {
    "confirm": "confirmed",
    "review": "reviewed",
    "rescore": "rescored",
    "move": "moved",
    "retract": "retracted",
}


def revise(archive: Archive, scoring: Scoring, tenant: str, subject: str, request: ReviseAssessmentRequest) -> Record:
    if not (kind := request.WhichOneof("change")):
        raise BadRequest("The request names no change. Give one.")
    names, findings = set[str](), list[Finding]()
    if kind == "rescore":  # before the record is locked
        visit = archive.visit(archive.records.get(tenant, request.id))
        names = {info.name for info in choose_models(scoring.describe().models, request.rescore.models)}
        unscored = deepcopy(visit.assessment)
        unscored.ClearField("findings")
        findings = scoring.score(Visit(unscored, visit.kinematics), request.rescore.models)

    def edit(connection: Connection, row: Any, record: Record) -> str:
        if not record.revision or record.standing == Standing.STANDING_ENTERED_IN_ERROR:
            raise Conflict("The assessment has no result, or has been retracted.")
        if request.expected_revision not in (0, record.revision):
            raise Conflict(f"The assessment is at revision {record.revision}. Read it again.")
        mark_revised(record, _CHANGES[kind], subject)
        if kind == "confirm":
            record.standing = Standing.STANDING_FINAL
        elif kind == "retract":
            record.standing, record.remark = Standing.STANDING_ENTERED_IN_ERROR, request.retract.reason
        elif kind == "move":
            check_reference(request.move.patient, required=True)
            record.patient = record.assessment.patient = request.move.patient
            record.context.CopyFrom(request.move.context)
        elif kind == "review":
            if not all(score.HasField("score") for score in request.review.scores):
                raise BadRequest("An entry has no score. Give one, or leave the entry out.")
            entries = [Entered(score.side, score.item, score.score, score.remark) for score in request.review.scores]
            record.assessment.CopyFrom(reviewed(record.assessment, entries, request.review.examiner))
        else:
            record.assessment.CopyFrom(_rescored(record.assessment, names, findings))
            record.files.extend([SHEET] if forms_of(record.assessment) and SHEET not in record.files else [])
        return "revised"

    return archive.records.change(tenant, request.id, edit, request.request_id)


def mark_revised(record: Record, change: str, subject: str) -> None:
    record.revision, record.change, record.changed_by = record.revision + 1, change, subject
    if record.standing == Standing.STANDING_FINAL:
        record.standing = Standing.STANDING_AMENDED


def _rescored(assessment: Assessment, names: set[str], findings: list[Finding]) -> Assessment:
    """With these models' findings in place of their earlier ones. What examiners entered stands."""
    names = names | {finding.model for finding in findings}
    replaced = [sheet for sheet in forms_of(assessment) if sheet.model in names]
    items = {(f.code, f.side, f.item) for f in assessment.findings if f.model.startswith(EXAMINER)}
    result = deepcopy(assessment)
    result.ClearField("findings")
    result.findings.extend(
        [
            *(f for f in assessment.findings if f.model not in names),
            *(f for f in findings if (f.code, f.side, f.item) not in items),
        ]
    )
    for sheet in replaced:
        for item in (item for item in sheet.exhibits[0].form.items if item.by_examiner):
            result = reviewed(result, [Entered(sheet.side, item.id, item.score, item.remark)], item.author)
    return result
