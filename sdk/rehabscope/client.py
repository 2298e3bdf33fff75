"""Calls a gateway."""

import hashlib
import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from rehabscope.assessor import Assessor, Input, about_recording
from rehabscope.errors import Busy, Conflict, NotFound, RehabscopeError, Unreachable
from rehabscope.files import check_input, staged
from rehabscope.rpc import streams, tls
from rehabscope.rpc.connection import Connection, split_address
from rehabscope.rpc.context import LONGEST_CALL_S
from rehabscope.rpc.status import RETRY_S, error_of
from rehabscope.services import OnProgress, ignore
from rehabscope.settings import ADDRESSES, key_file
from rehabscope.v1 import Assessment, AssessOptions, CareContext, Catalogue, Event, History, LiveFrame, Record, State
from rehabscope.v1 import gateway_pb2 as api
from rehabscope.v1.gateway_pb2_grpc import GatewayServiceStub


class Client(Connection[GatewayServiceStub], Assessor):
    """`Client("127.0.0.1:50051").assess("curl.mp4", exercise="arm_curl", out="visit")`."""

    _stub_kind = GatewayServiceStub

    def __init__(
        self,
        address: str = ADDRESSES["gateway"],
        timeout_s: float = LONGEST_CALL_S,
        key: str = "",
        patience_s: float = 60,
    ) -> None:
        """Once the gateway has answered, calls are tried again for `patience_s` while it is busy or gone."""
        super().__init__("gateway", address, timeout_s, key or _found_key(address))
        self._patience_s, self._reached = patience_s, False

    def call(self, method: str, **fields: Any) -> Any:
        """Any call with one request and one answer: `call("ListAssessments", patient="P001").records`."""
        request = getattr(api, f"{method}Request")(**fields)
        return self._patiently(lambda: self._ask(getattr(self._stub, method), request))

    def catalogue(self) -> Catalogue:
        return self._patiently(lambda: self._look_up(self._stub.GetCatalogue, api.GetCatalogueRequest())).catalogue

    def history(self, patient: str) -> History:
        history: History = self.call("GetHistory", patient=patient).history
        return history

    def assess_visit(
        self, inputs: Sequence[Input], options: AssessOptions, out: Path | None, on_progress: OnProgress = ignore
    ) -> Assessment:
        with staged(out, [recording.path for recording in inputs]) if out else nullcontext() as folder:
            record = self.submit(inputs, options)
            try:
                record = self.wait(record.id, on_progress)
            except KeyboardInterrupt:
                with suppress(RehabscopeError):
                    self._look_up(self._stub.CancelAssessment, api.CancelAssessmentRequest(id=record.id))
                raise
            if folder:
                self.download_all(record, folder)
        return record.assessment

    def submit(
        self, inputs: Sequence[Input], options: AssessOptions, context: CareContext | None = None, request_id: str = ""
    ) -> Record:
        """Upload the recordings, and have them assessed. The record is returned as soon as it is safe."""
        for number, recording in enumerate(inputs, 1):
            with about_recording(number):
                check_input(recording.path)
        request_id, uploaded = request_id or uuid.uuid4().hex, []
        for number, recording in enumerate(inputs, 1):
            with streams.scratch() as folder, about_recording(number):
                file = streams.as_file(recording.path, folder)
                upload_id = f"{hashlib.sha256(request_id.encode()).hexdigest()[:40]}-{number}"
                uploaded.append(api.UploadedRecording(upload_id=upload_id, options=recording.options))
                if not recording.options.name.endswith(file.suffix):  # the ending tells the gateway what it is
                    uploaded[-1].options.name += file.suffix
                self.upload(upload_id, file)
        record: Record = self.call(
            "CreateAssessment", request_id=request_id, options=options, recordings=uploaded, context=context
        ).record
        return record

    def upload(self, upload_id: str, file: Path) -> None:
        """Send whatever the gateway does not have yet."""
        with file.open("rb") as opened:
            header = api.Upload(
                id=upload_id, sha256=hashlib.file_digest(opened, "sha256").hexdigest(), size_bytes=opened.tell()
            )

        def send() -> None:
            header.received_bytes = 0
            with suppress(NotFound):
                header.received_bytes = self.call("GetUpload", id=upload_id).upload.received_bytes
            self._reached = True
            chunks = (api.UploadRecordingRequest(chunk=chunk) for chunk in streams.read(file, header.received_bytes))
            self._ask(self._stub.UploadRecording, chain([api.UploadRecordingRequest(header=header)], chunks))

        self._patiently(send)

    def wait(self, assessment_id: str, on_progress: OnProgress = ignore) -> Record:
        """The completed record. A failure is raised as the error that it was."""

        def watch() -> Record:
            for response in self._listen(self._stub.WatchAssessment, api.WatchAssessmentRequest(id=assessment_id)):
                record = response.record
                if record.HasField("progress"):
                    on_progress(record.progress)
            return record

        return completed(self._patiently(watch))

    def download(self, assessment_id: str, name: str, path: Path, revision: int = 0) -> None:
        def fetch() -> None:
            with path.open("wb") as file:
                request = api.GetFileRequest(id=assessment_id, name=name, revision=revision)
                file.writelines(response.chunk for response in self._listen(self._stub.GetFile, request))

        self._patiently(fetch)

    def download_all(self, record: Record, folder: Path) -> None:
        """The files that `assess` writes. The FHIR bundle is fetched by name."""
        for name in (name for name in record.files if name != "fhir.json"):
            self.download(record.id, name, folder / Path(name).name, record.revision)

    def events(self, after: int = 0, follow: bool = False) -> Iterator[Event]:
        request = api.WatchEventsRequest(after=after, follow=follow)
        return (response.event for response in self._listen(self._stub.WatchEvents, request))

    def live(self, start: api.LiveStart, frames: Iterable[LiveFrame]) -> Iterator[api.LiveResponse]:
        requests = chain([api.LiveRequest(start=start)], (api.LiveRequest(frame=frame) for frame in frames))
        return self._stream(self._stub.Live, requests)

    def _patiently[T](self, attempt: Callable[[], T]) -> T:
        """Every call that is made through this may be made twice."""
        until = None
        while True:
            try:
                result, self._reached = attempt(), True
                return result
            except (Busy, Unreachable) as error:
                until = until or time.monotonic() + self._patience_s
                if time.monotonic() > until or not (self._reached or isinstance(error, Busy)):
                    raise
                time.sleep(RETRY_S if isinstance(error, Busy) else 0.2)


def completed(record: Record) -> Record:
    if record.state == State.STATE_FAILED:
        raise error_of(record.failure.reason, record.failure.message, record.failure.recording)
    if record.state != State.STATE_COMPLETED:
        raise Conflict("The assessment was cancelled. Submit it again.")
    return record


def _found_key(address: str) -> str:
    """The first `serve`'s own key is shown to this machine alone."""
    if key := os.environ.get("REHABSCOPE_KEY"):
        return key.strip()
    if all(tls.is_loopback(split_address(each)[0]) for each in address.split(",")):
        with suppress(OSError):
            return key_file().read_text().strip()
    return ""
