"""Shares the jobs among the gateways through DBOS, and clears up after those that have died."""

import logging
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID
from opentelemetry.trace import SpanKind
from sqlalchemy import delete, select, update

from rehabscope.errors import RehabscopeError
from rehabscope.rpc.context import REQUEST_ID, passed_on
from rehabscope.telemetry import traces
from rehabscope_gateway.archive import Archive
from rehabscope_gateway.pipeline import Pipeline
from rehabscope_gateway.running import Runner
from rehabscope_gateway.store.records import UNDER_WAY
from rehabscope_gateway.store.tables import after, assessments, gateways, now

_log = logging.getLogger(__name__)
_POLL_S = 0.05  # DBOS's own second would be added to every job
_ALIVE = ("ENQUEUED", "PENDING")
_AT_ONCE = 500


class Jobs:
    """There is one in a process. A workflow holds a tenant's name and an id, and nothing about a patient."""

    def __init__(self, archive: Archive, pipeline: Pipeline) -> None:
        self._archive, self._id, self._stopping = archive, uuid.uuid4().hex, threading.Event()
        runner = Runner(archive, pipeline, self._stopping)

        @DBOS.workflow(name="assess", max_recovery_attempts=None)  # the runner counts them, and knows which are fair
        def assess(tenant: str, assessment_id: str, traceparent: str = "") -> None:
            with traces.span("Assess", {REQUEST_ID: assessment_id, "traceparent": traceparent}, SpanKind.CONSUMER):
                runner.run(tenant, assessment_id)

        self._assess = assess
        url = archive.database.url
        DBOS(
            config={
                "name": "rehabscope",
                # SQLite has one writer at a time, so the engine's polling gets a file of its own.
                "system_database_url": f"sqlite:///{url.database}-jobs"
                if archive.database.embedded
                else url.render_as_string(hide_password=False),
                "application_version": "1",  # or a job would wait for a gateway of the release that accepted it
                "executor_id": self._id,
                "serializer": DBOSPortableJSONSerializer(),  # its default is pickle
                "log_level": "ERROR",
            }
        )
        self._beat()
        DBOS.launch()
        self._queue = DBOS.register_queue(
            "assessments", worker_concurrency=archive.settings.jobs, polling_interval_sec=_POLL_S
        )
        lease_s = archive.settings.lease_s
        for chores, every_s in (
            ((self._beat,), lease_s / 5),
            ((self._recover, self._redispatch, self._sweep), lease_s / 3),
        ):
            threading.Thread(target=self._repeat, args=(chores, every_s), daemon=True).start()

    def dispatch(self, tenant: str, assessment_id: str, number: int = 1) -> None:
        """If this fails the job is not lost: its record is there, and is dispatched again."""
        trace = [value for name, value in passed_on.get() if name == "traceparent"]
        _log.info("The assessment %s is queued", assessment_id)
        try:
            with SetWorkflowID(f"{assessment_id}-{number}"):
                self._queue.enqueue(self._assess, tenant, assessment_id, *trace)
        except Exception as error:
            _log.warning("The assessment %s was not dispatched yet (%s)", assessment_id, type(error).__name__)

    def forget(self, assessment_id: str, dispatches: int) -> None:
        DBOS.delete_workflows([f"{assessment_id}-{number}" for number in range(1, dispatches + 1)])

    def stop(self, grace_s: int) -> None:
        """What does not finish in time is taken over at once by another gateway, or by the next."""
        DBOS.destroy(workflow_completion_timeout_sec=grace_s)
        self._stopping.set()
        with suppress(RehabscopeError), self._archive.database.transaction() as connection:
            connection.execute(update(gateways).where(gateways.c.id == self._id).values(seen=0))

    def _repeat(self, chores: tuple[Callable[[], None], ...], every_s: float) -> None:
        while not self._stopping.is_set():
            for chore in chores:
                try:
                    chore()
                except Exception as error:
                    _log.warning("Housekeeping (%s) must wait: %s", chore.__name__.strip("_"), type(error).__name__)
            self._stopping.wait(every_s)

    def _beat(self) -> None:
        with self._archive.database.transaction() as connection:
            row = self._archive.database.insert(gateways).values(id=self._id, seen=now())
            connection.execute(row.on_conflict_do_update(index_elements=["id"], set_={"seen": now()}))

    def _recover(self) -> None:
        """A gateway that is wrongly taken for dead costs only work done twice."""
        dead = (gateways.c.seen < after(-self._archive.settings.lease_s)) & (gateways.c.id != self._id)
        with self._archive.database.transaction(writing=False) as connection:
            ids = list(connection.scalars(select(gateways.c.id).where(dead)))
        if ids:
            DBOS.recover_workflows(ids)
            if not DBOS.list_workflows(executor_id=ids, status="PENDING", limit=1, load_input=False, load_output=False):
                with self._archive.database.transaction() as connection:
                    connection.execute(delete(gateways).where(dead, gateways.c.id.in_(ids)))

    def _redispatch(self) -> None:
        """Any record under way that has no live workflow gets a new one. Finished workflows are of no further use."""
        waiting = assessments.c.state.in_(UNDER_WAY) & (assessments.c.created < after(-self._archive.settings.lease_s))
        with self._archive.database.transaction(writing=False) as connection:
            rows = connection.execute(
                select(assessments.c.tenant, assessments.c.id, assessments.c.dispatches).where(waiting)
            ).all()
        alive = {
            each.workflow_id for each in DBOS.list_workflows(status=list(_ALIVE), load_input=False, load_output=False)
        }
        for tenant, assessment_id, number in rows:
            if f"{assessment_id}-{number}" not in alive:
                with self._archive.database.transaction() as connection:
                    unchanged = waiting & (assessments.c.id == assessment_id) & (assessments.c.dispatches == number)
                    ours = connection.execute(
                        update(assessments).where(unchanged).values(dispatches=number + 1)
                    ).rowcount
                if ours:
                    self.dispatch(tenant, assessment_id, number + 1)
        ended = DBOS.list_workflows(status=["SUCCESS", "ERROR"], limit=_AT_ONCE, load_input=False, load_output=False)
        DBOS.delete_workflows([each.workflow_id for each in ended])

    def _sweep(self) -> None:
        self._archive.uploads.sweep()
