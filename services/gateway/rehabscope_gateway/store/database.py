"""SQLite or PostgreSQL, brought to the current format when it is opened."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Table, create_engine, event, exc, make_url, text
from sqlalchemy.dialects import postgresql, sqlite

from rehabscope.errors import BadRequest, Disconnected, NoSpace, NotSetUp

_MIGRATING = 0x72656861  # the advisory lock of whichever gateway migrates


class Database:
    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
        except exc.ArgumentError, ValueError:
            raise BadRequest(
                "REHABSCOPE_DATABASE_URL is not a URL. Write postgresql://USER:PASSWORD@HOST/NAME."
            ) from None
        self.embedded = parsed.get_backend_name() == "sqlite"
        self.url = parsed if self.embedded else parsed.set(drivername="postgresql+psycopg")
        try:
            if self.embedded:
                path = Path(parsed.database or "")
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.touch(mode=0o600)  # its journals take the same mode
        except OSError as error:
            raise NotSetUp(f"The database cannot be made ({error.strerror}). Set REHABSCOPE_DATA_DIR.") from None
        waiting = {"timeout": 30, "isolation_level": None} if self.embedded else {"connect_timeout": 5}
        self._engine = create_engine(
            self.url, connect_args=waiting, pool_pre_ping=not self.embedded, hide_parameters=True
        )
        if self.embedded:
            event.listen(self._engine, "connect", _configure)
        self._migrate()

    @contextmanager
    def transaction(self, writing: bool = True) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                if self.embedded:  # a reader that turns writer would fail at once, and not wait its turn
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            if "disk is full" in str(error) or "No space left" in str(error):
                raise NoSpace("The database's disk is full. Free some space, and try again.") from None
            raise DatabaseDown("The database does not answer. Try again shortly.") from None

    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """One that can be told what to do about a conflict."""
        return sqlite.insert(table) if self.embedded else postgresql.insert(table)

    def forget(self) -> None:
        """Deleted rows would otherwise linger in SQLite's log."""
        if self.embedded:
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _migrate(self) -> None:
        with self.transaction() as connection:
            if not self.embedded:
                connection.execute(text("SELECT pg_advisory_xact_lock(:lock)"), {"lock": _MIGRATING})
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "rehabscope_gateway.store:migrations")
            try:
                command.upgrade(config, "head")
            except CommandError:
                raise NotSetUp(
                    "The database is in a later format than this version knows. Upgrade rehabscope."
                ) from None


class DatabaseDown(Disconnected):
    """A transaction may or may not have been committed."""


def _configure(connection: Any, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
