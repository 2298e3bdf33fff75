"""One assessment's job, from its uploads to its end. It may be run again, or twice at once, and still ends once."""

import logging
import random
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from prometheus_client import Counter, Histogram
from sqlalchemy import Connection, update

from rehabscope.assessor import Input
from rehabscope.errors import Busy, Disconnected, NoSpace, NotFound, RehabscopeError, Unreachable
from rehabscope.rpc import streams
from rehabscope.rpc.calls import SECONDS
from rehabscope.services import OnProgress
from rehabscope.v1 import Failure, Progress, Record, State
from rehabscope_gateway.archive import Archive
from rehabscope_gateway.pipeline import Pipeline
from rehabscope_gateway.store import uploads
from rehabscope_gateway.store.database import DatabaseDown
from rehabscope_gateway.store.records import UNDER_WAY
from rehabscope_gateway.store.tables import assessments

_log = logging.getLogger(__name__)
_REPORT_EVERY_S, _LONGEST_PAUSE_S = 0.5, 10.0
_CRASHED = "The recording stopped its worker at every attempt. Check that it plays, or save it in another format."
_ENDED = Counter("rehabscope_jobs_ended", "Assessments that this gateway ended: COMPLETED, or why not.", ["outcome"])
_TOOK = Histogram("rehabscope_job_seconds", "The time of an assessment's last attempt.", buckets=SECONDS)
for _outcome in ("COMPLETED", "CRASHED", "INTERNAL"):  # or Prometheus would miss the first of each
    _ENDED.labels(_outcome)


class _Ended(Exception):
    """The job was cancelled, or finished by another run."""


@dataclass(frozen=True)
class Runner:
    archive: Archive
    pipeline: Pipeline
    stopping: threading.Event

    def run(self, tenant: str, assessment_id: str) -> None:
        """An outage is waited out, however long. Only a worker's death uses up an attempt."""
        pause_s, owed = 0.2, 0
        while True:
            try:
                self._start(tenant, assessment_id, owed)
                owed = 1  # the attempt is given back unless the recording may be to blame
                try:
                    return self._attempt(tenant, assessment_id)
                except Busy, NoSpace, Unreachable:
                    raise
                except RehabscopeError as error:
                    return self._fail(
                        tenant,
                        assessment_id,
                        Failure(reason=error.reason, message=str(error), recording=error.recording),
                    )
            except _Ended, NotFound:
                return None
            except (Busy, NoSpace, Unreachable) as error:
                _log.warning("The assessment %s waits: %s", assessment_id, error)
                if isinstance(error, Disconnected) and error.midway and not isinstance(error, DatabaseDown):
                    owed = 0
                with suppress(RehabscopeError):
                    self._wait(tenant, assessment_id, owed, f"Waiting. {error}")
                    owed = 0
            except Exception as error:  # its text may quote a patient's data
                _log.error("The assessment %s met a %s", assessment_id, type(error).__name__)
                owed = 0
            # At random, so that jobs which shared a worker with a bad recording do not share the next one too.
            if self.stopping.wait(random.uniform(pause_s, 2 * pause_s)):
                return None
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S / 2)

    def _start(self, tenant: str, assessment_id: str, owed: int) -> None:
        """The attempt is counted first, since a crash leaves no chance to count it after."""

        def count(connection: Connection, row: Any, record: Record) -> str:
            if row.state not in UNDER_WAY:
                raise _Ended
            if row.attempts - owed >= self.archive.settings.attempts:
                record.failure.CopyFrom(Failure(reason="CRASHED", message=_CRASHED))
                self.archive.end(connection, record, State.STATE_FAILED)
                _note_end(assessment_id, "CRASHED")
                return "failed"
            connection.execute(
                update(assessments).where(assessments.c.id == row.id).values(attempts=row.attempts - owed + 1)
            )
            record.state = State.STATE_RUNNING
            return ""

        if self.archive.records.change(tenant, assessment_id, count).state != State.STATE_RUNNING:
            raise _Ended

    def _wait(self, tenant: str, assessment_id: str, owed: int, why: str) -> None:
        """The attempt is given back now, since this gateway may not outlive the outage."""

        def note(connection: Connection, row: Any, record: Record) -> str | None:
            if row.state not in UNDER_WAY:
                return None
            connection.execute(
                update(assessments).where(assessments.c.id == row.id).values(attempts=row.attempts - owed)
            )
            record.progress.CopyFrom(Progress(stage=why))
            return ""

        self.archive.records.change(tenant, assessment_id, note)

    def _attempt(self, tenant: str, assessment_id: str) -> None:
        request, report = self.archive.records.request(tenant, assessment_id), self._reporter(tenant, assessment_id)
        started = time.monotonic()
        with streams.scratch() as folder:
            inputs = []
            for number, recording in enumerate(request.recordings, 1):
                with self.archive.database.transaction(writing=False) as connection:
                    owner = uploads.find(connection, tenant, recording.upload_id).owner
                copy = streams.Upload(folder, number, recording.options.name)
                copy.extend(self.archive.files.read(owner, uploads.RECORDING))
                inputs.append(Input(copy.path, recording.options))
            visit = self.pipeline.visit(inputs, request.options, report)
            self.pipeline.draw_overlays(inputs, visit, request.options, folder, report)
            overlays = {path.name: path for path in sorted(folder.glob("overlay*.mp4"))}
            self.archive.complete(tenant, assessment_id, visit, request.options, overlays)
        _TOOK.observe(time.monotonic() - started)
        _note_end(assessment_id, "COMPLETED")

    def _fail(self, tenant: str, assessment_id: str, failure: Failure) -> None:
        def fail(connection: Connection, row: Any, record: Record) -> str | None:
            if row.state not in UNDER_WAY:
                return None
            record.failure.CopyFrom(failure)
            self.archive.end(connection, record, State.STATE_FAILED)
            _note_end(assessment_id, failure.reason)
            return "failed"

        self.archive.records.change(tenant, assessment_id, fail)

    def _reporter(self, tenant: str, assessment_id: str) -> OnProgress:
        """It stops the work when the job has been cancelled or deleted."""
        due = time.monotonic() + _REPORT_EVERY_S / 5

        def report(progress: Progress) -> None:
            nonlocal due

            def note(connection: Connection, row: Any, record: Record) -> str:
                if row.state not in UNDER_WAY:
                    raise _Ended
                record.progress.CopyFrom(progress)
                return ""

            if time.monotonic() >= due:
                due = time.monotonic() + _REPORT_EVERY_S
                with suppress(DatabaseDown):
                    self.archive.records.change(tenant, assessment_id, note)

        return report


def _note_end(assessment_id: str, outcome: str) -> None:
    _ENDED.labels(outcome).inc()
    _log.info("The assessment %s has ended: %s", assessment_id, outcome)
