"""The gateway over gRPC. Each method knows its caller, and reaches nothing but that caller's tenant."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import grpc
from sqlalchemy import Connection

from rehabscope.assessor import about_recording
from rehabscope.errors import BadRequest, Conflict, Forbidden
from rehabscope.v1 import Record, State, gateway_pb2_grpc
from rehabscope.v1 import gateway_pb2 as api
from rehabscope_gateway.access import Access, Caller
from rehabscope_gateway.archive import Archive
from rehabscope_gateway.checks import check_options, check_recording, check_recording_count
from rehabscope_gateway.jobs import Jobs
from rehabscope_gateway.live.session import LiveSession
from rehabscope_gateway.pipeline import Pipeline
from rehabscope_gateway.revising import revise
from rehabscope_gateway.store.records import UNDER_WAY, check_reference

MOST_CALLS = 128  # most of them only watch
_READS = ("WatchAssessment", "GetAssessment", "ListAssessments", "GetFile", "WatchEvents", "GetHistory", "GetCatalogue")
_SCOPES = dict.fromkeys(_READS, "read") | dict.fromkeys(("DeletePatient", "ListAuditEntries"), "admin")  # else "write"
_POLL_S = (0.02, 0.25)  # the soonest and the latest that a watcher looks again
_Context = grpc.ServicerContext
_caller: ContextVar[Caller] = ContextVar("caller")


class GatewayServicer(gateway_pb2_grpc.GatewayServiceServicer):
    def __init__(self, pipeline: Pipeline, archive: Archive, access: Access, jobs: Jobs) -> None:
        self._pipeline, self._archive, self._access, self._jobs = pipeline, archive, access, jobs

    def add_to(self, server: grpc.Server) -> str:
        gateway_pb2_grpc.add_GatewayServiceServicer_to_server(self, server)
        return str(api.DESCRIPTOR.services_by_name["GatewayService"].full_name)

    def authorise(self, method: str, context: _Context) -> None:
        """For the server's guard, which asks it of every call to any of our services in this process."""
        caller, name = self._identified(context), method.rpartition("/")[2]
        if (scope := _SCOPES.get(name, "write")) not in caller.scopes:
            self._access.note(caller, name, allowed=False)
            raise Forbidden(f"This call needs the scope {scope}. Use a key that has it.")
        _caller.set(caller)

    def UploadRecording(
        self, requests: Iterator[api.UploadRecordingRequest], context: _Context
    ) -> api.UploadRecordingResponse:
        if not (first := next(requests, None)) or not first.HasField("header"):
            raise BadRequest("The first message must hold the header.")
        tenant = self._noted("UploadRecording", first.header.id)

        def chunks() -> Iterator[bytes]:
            with suppress(grpc.RpcError):  # the call has broken, and what arrived is kept
                yield from (request.chunk for request in requests)

        return api.UploadRecordingResponse(upload=self._archive.uploads.receive(tenant, first.header, chunks()))

    def GetUpload(self, request: api.GetUploadRequest, context: _Context) -> api.GetUploadResponse:
        return api.GetUploadResponse(upload=self._archive.uploads.get(_caller.get().tenant, request.id))

    def CreateAssessment(self, request: api.CreateAssessmentRequest, context: _Context) -> api.CreateAssessmentResponse:
        if not request.request_id:
            raise BadRequest("The request has no request_id. Give each assessment a new one, and repeat it in a retry.")
        self._check(request)
        record = self._archive.records.create(_caller.get().tenant, request, self._archive.settings.most_queued)
        if record.state == State.STATE_QUEUED:
            self._jobs.dispatch(_caller.get().tenant, record.id)
        self._noted("CreateAssessment", record.id)
        return api.CreateAssessmentResponse(record=record)

    def WatchAssessment(
        self, request: api.WatchAssessmentRequest, context: _Context
    ) -> Iterator[api.WatchAssessmentResponse]:
        tenant = self._noted("WatchAssessment", request.id)
        return (api.WatchAssessmentResponse(record=record) for record in self._watched(tenant, request.id, context))

    def GetAssessment(self, request: api.GetAssessmentRequest, context: _Context) -> api.GetAssessmentResponse:
        tenant = self._noted("GetAssessment", request.id)
        return api.GetAssessmentResponse(record=self._archive.records.get(tenant, request.id, request.revision))

    def ListAssessments(self, request: api.ListAssessmentsRequest, context: _Context) -> api.ListAssessmentsResponse:
        check_reference(request.patient)
        records, token = self._archive.records.page(self._noted("ListAssessments"), request)
        return api.ListAssessmentsResponse(records=records, next_page_token=token)

    def CancelAssessment(self, request: api.CancelAssessmentRequest, context: _Context) -> api.CancelAssessmentResponse:
        def cancel(connection: Connection, row: Any, record: Record) -> str:
            if row.state not in (*UNDER_WAY, State.STATE_CANCELLED):
                raise Conflict("The assessment has ended. Retract or delete it.")
            self._archive.end(connection, record, State.STATE_CANCELLED)
            return ""

        return api.CancelAssessmentResponse(
            record=self._archive.records.change(self._noted("CancelAssessment", request.id), request.id, cancel)
        )

    def ReviseAssessment(self, request: api.ReviseAssessmentRequest, context: _Context) -> api.ReviseAssessmentResponse:
        tenant = self._noted("ReviseAssessment", request.id)
        return api.ReviseAssessmentResponse(
            record=_readable(revise(self._archive, self._pipeline.scoring, tenant, _caller.get().subject, request))
        )

    def DeleteAssessment(self, request: api.DeleteAssessmentRequest, context: _Context) -> api.DeleteAssessmentResponse:
        tenant = self._noted("DeleteAssessment", request.id)
        self._delete(tenant, [self._archive.records.get(tenant, request.id).id])
        return api.DeleteAssessmentResponse()

    def DeletePatient(self, request: api.DeletePatientRequest, context: _Context) -> api.DeletePatientResponse:
        check_reference(request.patient, required=True)
        ids = self._archive.records.forget_patient(_caller.get().tenant, request.patient)
        self._delete(self._noted("DeletePatient", *ids), ids)
        return api.DeletePatientResponse(deleted=len(ids))

    def GetFile(self, request: api.GetFileRequest, context: _Context) -> Iterator[api.GetFileResponse]:
        tenant = self._noted("GetFile", request.id)
        record = self._archive.records.get(tenant, request.id, request.revision)
        return (api.GetFileResponse(chunk=chunk) for chunk in self._archive.file(tenant, record, request.name))

    def WatchEvents(self, request: api.WatchEventsRequest, context: _Context) -> Iterator[api.WatchEventsResponse]:
        tenant, cursor = self._noted("WatchEvents"), request.after
        while context.is_active():
            self._identified(context)  # the stream ends when its key is revoked
            events = self._archive.records.events(tenant, cursor)
            yield from (api.WatchEventsResponse(event=event) for event in events)
            if events:
                cursor = events[-1].cursor
            elif request.follow:
                time.sleep(_POLL_S[1])
            else:
                return

    def GetHistory(self, request: api.GetHistoryRequest, context: _Context) -> api.GetHistoryResponse:
        history = self._archive.history(_caller.get().tenant, request.patient)
        self._noted("GetHistory", *{point.assessment_id for series in history.series for point in series.points})
        return api.GetHistoryResponse(history=history)

    def Live(self, requests: Iterator[api.LiveRequest], context: _Context) -> Iterator[api.LiveResponse]:
        if not (first := next(requests, None)) or not first.HasField("start"):
            raise BadRequest("The first message must hold the start.")
        start, tenant = first.start, self._noted("Live")
        request = api.CreateAssessmentRequest(
            options=start.options, context=start.context, recordings=[api.UploadedRecording(options=start.recording)]
        )
        self._check(request)
        with LiveSession(self._pipeline, start) as session:
            yield from (api.LiveResponse(update=update) for update in session.updates(each.frame for each in requests))
            session.store(self._archive.uploads, tenant, request)
        record = self.CreateAssessment(request, context).record
        yield from (api.LiveResponse(record=_readable(each)) for each in self._watched(tenant, record.id, context))

    def GetCatalogue(self, request: api.GetCatalogueRequest, context: _Context) -> api.GetCatalogueResponse:
        return api.GetCatalogueResponse(catalogue=self._pipeline.catalogue())

    def ListAuditEntries(self, request: api.ListAuditEntriesRequest, context: _Context) -> api.ListAuditEntriesResponse:
        check_reference(request.resource)
        entries, token = self._access.audit_page(_caller.get().tenant, request)
        return api.ListAuditEntriesResponse(entries=entries, next_page_token=token)

    def _identified(self, context: _Context) -> Caller:
        return self._access.identify(str(dict(context.invocation_metadata()).get("authorization", "")))

    def _noted(self, action: str, *resources: str) -> str:
        """The caller's tenant, once the call is in the audit log."""
        self._access.note(_caller.get(), action, resources)
        return _caller.get().tenant

    def _check(self, request: api.CreateAssessmentRequest) -> None:
        catalogue = self._pipeline.catalogue()
        check_reference(request.options.patient)
        check_options(request.options, catalogue)
        check_recording_count(len(request.recordings))
        for number, recording in enumerate(request.recordings, 1):
            with about_recording(number):
                check_recording(recording.options, catalogue)

    def _watched(self, tenant: str, assessment_id: str, context: _Context) -> Iterator[Record]:
        last, pause_s = None, _POLL_S[0]
        while context.is_active():
            if (record := self._archive.records.get(tenant, assessment_id)) != last:
                yield record
                last, pause_s = record, _POLL_S[0]
            if record.state not in UNDER_WAY:
                return
            time.sleep(pause_s)
            pause_s = min(1.3 * pause_s, _POLL_S[1] if record.state == State.STATE_QUEUED else 3 * _POLL_S[0])

    def _delete(self, tenant: str, ids: Sequence[str]) -> None:
        for assessment_id, dispatches in self._archive.delete(tenant, ids).items():
            self._jobs.forget(assessment_id, dispatches)


def _readable(record: Record) -> Record:
    """The scope write alone does not open a result."""
    if "read" not in _caller.get().scopes:
        return Record(
            id=record.id, state=record.state, revision=record.revision, standing=record.standing, failure=record.failure
        )
    return record
