"""Assessments, their revisions and their feed. A record's row, and not the job engine, says what has happened."""

import hashlib
import uuid
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, tuple_, update

from rehabscope.errors import BadRequest, Busy, Conflict, NotFound
from rehabscope.v1 import CareContext, Event, Record, Standing, State
from rehabscope.v1.gateway_pb2 import CreateAssessmentRequest, ListAssessmentsRequest
from rehabscope_gateway.store import uploads as upload_store
from rehabscope_gateway.store.database import Database
from rehabscope_gateway.store.files import expire
from rehabscope_gateway.store.pages import page_of, page_size, place_in
from rehabscope_gateway.store.tables import assessments, events, now, revisions, tenants, uploads

UNDER_WAY = (State.STATE_QUEUED, State.STATE_RUNNING)
_EVENTS_AT_ONCE = 500


@dataclass(frozen=True)
class Records:
    database: Database

    def create(self, tenant: str, request: CreateAssessmentRequest, most_queued: int) -> Record:
        """The same request again returns the same assessment."""
        digest = hashlib.sha256(request.SerializeToString(deterministic=True)).hexdigest()
        with self.database.transaction() as connection:
            self._advance(connection, tenant, 0)
            same = (assessments.c.tenant == tenant) & (assessments.c.request_id == _hashed(request.request_id))
            if earlier := connection.execute(select(assessments).where(same)).first():
                if earlier.request_digest != digest:
                    raise Conflict("That request id was used for another request. Choose a new one.")
                return Record.FromString(earlier.record)
            waiting = select(func.count()).where(assessments.c.state.in_(UNDER_WAY), assessments.c.tenant == tenant)
            if (connection.scalar(waiting) or 0) >= most_queued:
                raise Busy("The queue is full. Try again shortly.")
            record = Record(
                id=uuid.uuid4().hex, state=State.STATE_QUEUED, patient=request.options.patient, context=request.context
            )
            record.created_at.FromMicroseconds(now())
            for recording in request.recordings:
                upload = upload_store.find(connection, tenant, recording.upload_id)
                taking = update(uploads).where(uploads.c.owner == upload.owner, uploads.c.assessment_id.is_(None))
                if not (
                    upload.complete
                    and connection.execute(taking.values(assessment_id=record.id, expires=None)).rowcount
                ):
                    raise Conflict(
                        "An upload is not complete, or has been used. Upload each recording whole, and once."
                    )
            kept = CreateAssessmentRequest(options=request.options, recordings=request.recordings)
            kept.options.patient = ""  # it may be moved to another
            own = {
                "id": record.id,
                "tenant": tenant,
                "created": record.created_at.ToMicroseconds(),
                "request": kept.SerializeToString(),
            }
            connection.execute(
                insert(assessments).values(
                    **own, request_id=_hashed(request.request_id), request_digest=digest, **_columns(record)
                )
            )
        return record

    def get(self, tenant: str, assessment_id: str, revision: int = 0) -> Record:
        with self.database.transaction(writing=False) as connection:
            return _whole(connection, row_of(connection, tenant, assessment_id), revision)

    def request(self, tenant: str, assessment_id: str) -> CreateAssessmentRequest:
        with self.database.transaction(writing=False) as connection:
            return CreateAssessmentRequest.FromString(row_of(connection, tenant, assessment_id).request)

    def earlier(self, record: Record) -> list[Record]:
        with self.database.transaction(writing=False) as connection:
            before = select(revisions.c.record).where(
                revisions.c.assessment_id == record.id, revisions.c.number < record.revision
            )
            return list(map(Record.FromString, connection.scalars(before.order_by(revisions.c.number))))

    def page(self, tenant: str, request: ListAssessmentsRequest) -> tuple[list[Record], str]:
        columns, size = assessments.c, page_size(request.page_size)
        query = select(columns.created, columns.id, columns.record).where(columns.tenant == tenant)
        filters = (
            (request.patient, columns.patient == request.patient),
            (request.state, columns.state == request.state),
            (request.HasField("created_from"), columns.created >= request.created_from.ToMicroseconds()),
            (request.HasField("created_before"), columns.created < request.created_before.ToMicroseconds()),
        )
        query = query.where(*(condition for given, condition in filters if given))
        if request.page_token:
            query = query.where(tuple_(columns.created, columns.id) < place_in(request.page_token))
        with self.database.transaction(writing=False) as connection:
            rows, token = page_of(
                connection.execute(query.order_by(columns.created.desc(), columns.id.desc()).limit(size + 1)).all(),
                size,
            )
        return [Record.FromString(row.record) for row in rows], token

    def of_patient(self, tenant: str, patient: str) -> list[Record]:
        """The latest revision of each result that stands."""
        with self.database.transaction(writing=False) as connection:
            own = select(assessments).where(assessments.c.tenant == tenant, assessments.c.patient == patient)
            records = [
                _whole(connection, row, 0) for row in connection.execute(own.order_by(assessments.c.created)).all()
            ]
        return [
            record for record in records if record.revision and record.standing != Standing.STANDING_ENTERED_IN_ERROR
        ]

    def change(
        self,
        tenant: str,
        assessment_id: str,
        edit: Callable[[Connection, Any, Record], str | None],
        request_id: str = "",
    ) -> Record:
        """`edit` is given the row and the latest record, under a lock, and alters the record.

        It returns the kind of event that this is, "" for none, or None to leave everything as it was. A record whose
        revision it raised is stored as that revision. A request id that has made a revision makes no second one.
        """
        with self.database.transaction() as connection:
            row = row_of(connection, tenant, assessment_id, locked=True)
            done = select(revisions.c.record).where(
                revisions.c.assessment_id == row.id, revisions.c.request_id == _hashed(request_id)
            )
            if request_id and (earlier := connection.scalar(done)):
                return Record.FromString(earlier)
            record = _whole(connection, row, 0)
            revision = record.revision
            if (kind := edit(connection, row, record)) is None:
                return _whole(connection, row, 0)
            if record.revision > revision:
                record.changed_at.FromMicroseconds(now())
                own = {"assessment_id": row.id, "number": record.revision, "tenant": tenant, "patient": record.patient}
                connection.execute(
                    insert(revisions).values(**own, request_id=_hashed(request_id), record=record.SerializeToString())
                )
            connection.execute(update(assessments).where(assessments.c.id == row.id).values(**_columns(record)))
            if kind:
                self._announce(connection, tenant, Event(assessment_id=row.id, kind=kind, revision=record.revision))
        return record

    def delete(self, tenant: str, assessment_id: str) -> int:
        """How many workflows it had. Its files are only marked, for the sweep."""
        with self.database.transaction() as connection:
            row = row_of(connection, tenant, assessment_id, locked=True)
            owners = connection.scalars(
                delete(uploads).where(uploads.c.assessment_id == row.id).returning(uploads.c.owner)
            ).all()
            expire(connection, [row.id, *owners])
            connection.execute(delete(revisions).where(revisions.c.assessment_id == row.id))
            connection.execute(delete(assessments).where(assessments.c.id == row.id))
            self._announce(connection, tenant, Event(assessment_id=row.id, kind="deleted"))
        return int(row.dispatches)

    def made_by(self, tenant: str, request_id: str) -> Record | None:
        """Without its result."""
        same = (assessments.c.tenant == tenant) & (assessments.c.request_id == _hashed(request_id))
        with self.database.transaction(writing=False) as connection:
            found = connection.scalar(select(assessments.c.record).where(same))
        return Record.FromString(found) if found else None

    def forget_patient(self, tenant: str, patient: str) -> Sequence[str]:
        """Take the reference out of assessments that were moved to others, and return the ids of the rest."""
        with self.database.transaction() as connection:
            ids = connection.scalars(
                select(assessments.c.id).where(assessments.c.tenant == tenant, assessments.c.patient == patient)
            ).all()
            named = (
                (revisions.c.tenant == tenant)
                & (revisions.c.patient == patient)
                & revisions.c.assessment_id.not_in(ids)
            )
            for row in connection.execute(select(revisions).where(named)).all():
                record = Record.FromString(row.record)
                record.patient = record.assessment.patient = ""
                record.context.CopyFrom(CareContext())
                same = (revisions.c.assessment_id == row.assessment_id) & (revisions.c.number == row.number)
                connection.execute(update(revisions).where(same).values(patient="", record=record.SerializeToString()))
        return ids

    def events(self, tenant: str, after: int) -> list[Event]:
        with self.database.transaction(writing=False) as connection:
            later = select(events.c.event).where(events.c.tenant == tenant, events.c.cursor > min(after, 2**62))
            return list(
                map(Event.FromString, connection.scalars(later.order_by(events.c.cursor).limit(_EVENTS_AT_ONCE)))
            )

    def _announce(self, connection: Connection, tenant: str, event: Event) -> None:
        event.cursor = self._advance(connection, tenant, 1)
        event.happened_at.FromMicroseconds(now())
        connection.execute(insert(events).values(tenant=tenant, cursor=event.cursor, event=event.SerializeToString()))

    def _advance(self, connection: Connection, tenant: str, by: int) -> int:
        """The tenant's cursor. Its row stays locked until the transaction ends."""
        first = self.database.insert(tenants).values(name=tenant, cursor=by)
        moved = first.on_conflict_do_update(index_elements=["name"], set_={"cursor": tenants.c.cursor + by})
        return int(connection.execute(moved.returning(tenants.c.cursor)).scalar_one())


def row_of(connection: Connection, tenant: str, assessment_id: str, locked: bool = False) -> Any:
    query = select(assessments).where(assessments.c.id == assessment_id, assessments.c.tenant == tenant)
    if not (
        row := upload_store.ID.fullmatch(assessment_id)
        and connection.execute(query.with_for_update() if locked else query).first()
    ):
        raise NotFound("There is no such assessment.")
    return row


def check_reference(patient: str, required: bool = False) -> None:
    if len(patient) > 256 or not patient.isprintable() or (required and not patient):
        raise BadRequest("A patient reference is up to 256 printable characters. Give one.")


def _whole(connection: Connection, row: Any, revision: int) -> Record:
    latest = Record.FromString(row.record)
    if not (revision or latest.revision):
        return latest
    stored = select(revisions.c.record).where(
        revisions.c.assessment_id == row.id, revisions.c.number == min(revision or latest.revision, 2**30)
    )
    if not (found := connection.scalar(stored)):
        raise NotFound(f"The assessment has no revision {revision}.")
    return Record.FromString(found)


def _columns(record: Record) -> dict[str, Any]:
    brief = deepcopy(record)
    brief.ClearField("assessment")
    brief.ClearField("files")
    return {"record": brief.SerializeToString(), "patient": record.patient, "state": record.state}


def _hashed(request_id: str) -> str:
    """A caller may have put anything into it."""
    return hashlib.sha256(request_id.encode()).hexdigest()
