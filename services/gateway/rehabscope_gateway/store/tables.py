"""The database's tables. Times are microseconds since 1970, and messages are serialized protobuf."""

import time

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, MetaData, Table, Text, UniqueConstraint

METADATA = MetaData()
_SERIAL = BigInteger().with_variant(Integer, "sqlite")


def now() -> int:
    return time.time_ns() // 1000


def after(seconds: float) -> int:
    return now() + round(seconds * 1e6)


assessments = Table(
    "assessments",
    METADATA,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("request_id", Text, nullable=False),
    Column("request_digest", Text, nullable=False),
    Column("request", LargeBinary, nullable=False),  # a CreateAssessmentRequest, without its patient and context
    Column("record", LargeBinary, nullable=False),  # the latest Record, without its result
    Column("patient", Text, nullable=False),
    Column("state", Integer, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("attempts", Integer, nullable=False, default=0),
    Column("dispatches", Integer, nullable=False, default=1),  # each is a workflow of the job engine
    UniqueConstraint("tenant", "request_id"),
    Index("assessments_by_time", "tenant", "created", "id"),
    Index("assessments_by_patient", "tenant", "patient", "created", "id"),
    Index("assessments_by_state", "state", "tenant", "created", "id"),
)
revisions = Table(
    "revisions",
    METADATA,
    Column("assessment_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("patient", Text, nullable=False),
    Column("request_id", Text, nullable=False),
    Column("record", LargeBinary, nullable=False),  # a whole Record
    Index("revisions_by_patient", "tenant", "patient"),
)
uploads = Table(
    "uploads",
    METADATA,
    Column("tenant", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False, unique=True),  # of its objects: random, since the id is the caller's
    Column("size", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("received", BigInteger, nullable=False, default=0),
    Column("complete", Boolean, nullable=False, default=False),
    Column("assessment_id", Text, index=True),
    Column("expires", BigInteger, index=True),  # until an assessment takes it
)
objects = Table(
    "objects",
    METADATA,
    Column("key", Text, primary_key=True),  # a row is written before its object, and removed after it
    Column("owner", Text, index=True),  # an assessment's id or an upload's owner; none until it is adopted
    Column("name", Text),
    Column("position", BigInteger),
    Column("expires", BigInteger, index=True),
)
events = Table(
    "events",
    METADATA,
    Column("tenant", Text, primary_key=True),
    Column("cursor", BigInteger, primary_key=True),
    Column("event", LargeBinary, nullable=False),
)
tenants = Table(
    "tenants",
    METADATA,
    Column("name", Text, primary_key=True),
    Column("cursor", BigInteger, nullable=False),  # its row lock makes events commit in the order of their cursors
)
keys = Table(
    "keys",
    METADATA,
    Column("id", Text, primary_key=True),
    Column("sha256", Text, nullable=False),
    Column("tenant", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("scopes", Text, nullable=False),
    Column("revoked", Boolean, nullable=False, default=False),
)
audit = Table(
    "audit",
    METADATA,
    Column("number", _SERIAL, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("happened", BigInteger, nullable=False),
    Column("subject", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("resource", Text, nullable=False),
    Column("allowed", Boolean, nullable=False),
    Index("audit_by_tenant", "tenant", "happened", "number"),
    Index("audit_by_resource", "tenant", "resource", "happened", "number"),
)
gateways = Table("gateways", METADATA, Column("id", Text, primary_key=True), Column("seen", BigInteger, nullable=False))
