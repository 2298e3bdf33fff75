"""Files as parts in an object store. The database lists every part, so that none can be left behind."""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore, from_url
from sqlalchemy import Connection, delete, insert, select, update

from rehabscope.errors import BadRequest, NoSpace, NotFound, RehabscopeError, Unreachable
from rehabscope_gateway.store.database import Database
from rehabscope_gateway.store.tables import after, now, objects

PART_BYTES = 4 * 2**20
_ADOPTION_S = 3600.0  # a part that nothing has adopted by then belongs to work that was interrupted
_AT_ONCE = 200


class StoreDown(Unreachable):
    """The object store does not answer."""


class Files:
    def __init__(self, url: str, database: Database) -> None:
        self._database, self._folder = database, None
        self._store: Any
        try:
            if url.startswith("file:"):
                self._folder = Path(url2pathname(urlparse(url).path))
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._store = LocalStore(self._folder, automatic_cleanup=True)
            else:  # by default it would go on trying for three minutes
                self._store = from_url(url, retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=20)})
        except OSError, ValueError, BaseError:
            raise BadRequest(
                "REHABSCOPE_FILES_URL cannot be used. Write file:///FOLDER or s3://BUCKET/PREFIX."
            ) from None

    def put(self, data: bytes) -> str:
        """The key of a new part, which goes again unless it is adopted."""
        key = uuid.uuid4().hex
        with self._database.transaction() as connection:
            connection.execute(insert(objects).values(key=key, expires=after(_ADOPTION_S)))
        try:
            with _as_our_errors():
                obstore.put(self._store, f"{key[:2]}/{key}", data, use_multipart=False)
                if self._folder:
                    _sync(self._folder / key[:2] / key)
        except NoSpace:  # a write that timed out may still land, so its row stays until it expires
            self.discard([key])
            raise
        return key

    def put_all(self, chunks: Iterable[bytes], keys: list[str]) -> list[str]:
        """The keys of the parts, each of which is also added to `keys` as soon as it exists."""
        first = len(keys)
        for part in in_parts(chunks):
            keys.append(self.put(part))
        return keys[first:]

    def read(self, owner: str, name: str) -> Iterator[bytes]:
        with self._database.transaction(writing=False) as connection:
            live = (
                (objects.c.owner == owner)
                & (objects.c.name == name)
                & (objects.c.expires.is_(None) | (objects.c.expires > now()))
            )
            keys = connection.scalars(select(objects.c.key).where(live).order_by(objects.c.position)).all()
        if not keys:
            raise NotFound("The file has expired, or was deleted.")
        for key in keys:
            with _as_our_errors():
                part = bytes(obstore.get(self._store, f"{key[:2]}/{key}").bytes())
            yield part

    def discard(self, keys: Sequence[str]) -> None:
        """Those that nothing adopted. What cannot be removed now is swept up later."""
        with suppress(RehabscopeError):
            with self._database.transaction() as connection:
                connection.execute(
                    update(objects).where(objects.c.key.in_(keys), objects.c.owner.is_(None)).values(expires=0)
                )
            self.sweep()

    def sweep(self) -> None:
        """Remove every part that has expired."""
        while True:
            with self._database.transaction(writing=False) as connection:
                keys = connection.scalars(select(objects.c.key).where(objects.c.expires <= now()).limit(_AT_ONCE)).all()
            if not keys:
                return
            for key in keys:
                for draft in self._folder.glob(f"{key[:2]}/{key}#*") if self._folder else ():  # of a killed write
                    draft.unlink(missing_ok=True)
                with suppress(NotFound), _as_our_errors():
                    obstore.delete(self._store, f"{key[:2]}/{key}")
            with self._database.transaction() as connection:
                connection.execute(delete(objects).where(objects.c.key.in_(keys)))


def adopt(
    connection: Connection, keys: Sequence[str], owner: str, name: str, expires: int | None, first: int = 0
) -> None:
    """Make parts a file, or the rest of one."""
    for position, key in enumerate(keys, first):
        waiting = (objects.c.key == key) & (objects.c.expires > now())
        if not connection.execute(
            update(objects).where(waiting).values(owner=owner, name=name, position=position, expires=expires)
        ).rowcount:
            raise StoreDown("A file took too long to store. Try again.")


def expire(connection: Connection, owners: Sequence[str], at: int = 0) -> None:
    connection.execute(update(objects).where(objects.c.owner.in_(owners)).values(expires=at))


def in_parts(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = bytearray()
    for chunk in chunks:
        held += chunk
        if len(held) >= PART_BYTES:
            yield bytes(held)
            held.clear()
    if held:
        yield bytes(held)


def _sync(path: Path) -> None:
    """obstore leaves a local file in the page cache, and what is acknowledged must outlast a power cut."""
    for each in (path, path.parent) if os.name == "posix" else ():
        descriptor = os.open(each, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _as_our_errors() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotFound("The file has expired, or was deleted.") from None
    except (BaseError, OSError) as error:
        if "No space left" in str(error):
            raise NoSpace("The disk for recordings is full. Free some space, and try again.") from None
        raise StoreDown("The object store does not answer. Try again shortly.") from None
