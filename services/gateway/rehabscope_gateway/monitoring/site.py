"""The state of the whole site, read at each scrape. Every gateway gives the same figures for the jobs."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from rehabscope.errors import RehabscopeError
from rehabscope.v1 import State
from rehabscope_gateway.store.database import Database
from rehabscope_gateway.store.records import UNDER_WAY
from rehabscope_gateway.store.tables import assessments, now
from rehabscope_gateway.vendors.routing import Routing


class Site(Collector):
    def __init__(self, database: Database, routing: Routing) -> None:
        self._database, self._routing = database, routing

    def collect(self) -> Iterator[GaugeMetricFamily]:
        vendors = GaugeMetricFamily("rehabscope_vendor_up", "Whether a vendor answers.", labels=["vendor"])
        for vendor in self._routing.vendors.values():
            vendors.add_metric([vendor.name], vendor.answers)
        yield vendors
        rows, columns = None, assessments.c
        query = select(columns.state, func.count(), func.min(columns.created)).where(columns.state.in_(UNDER_WAY))
        with suppress(RehabscopeError), self._database.transaction(writing=False) as connection:
            rows = connection.execute(query.group_by(columns.state)).all()
        yield GaugeMetricFamily("rehabscope_database_up", "Whether the database answers.", rows is not None)
        if rows is None:  # a depth of 0 would have the autoscaler take replicas away
            return
        jobs = GaugeMetricFamily("rehabscope_jobs", "Assessments that have not ended.", labels=["state"])
        for name, state in (("queued", State.STATE_QUEUED), ("running", State.STATE_RUNNING)):
            jobs.add_metric([name], sum(row[1] for row in rows if row[0] == state))
        yield jobs
        age_s = max(((now() - row[2]) / 1e6 for row in rows), default=0)
        yield GaugeMetricFamily("rehabscope_oldest_job_seconds", "The age of the oldest of them.", age_s)
