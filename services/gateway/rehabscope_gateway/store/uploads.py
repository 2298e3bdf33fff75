"""Recordings on their way in. Each part is kept as it arrives, so a broken upload goes on where it stopped."""

import hashlib
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, select, update

from rehabscope import limits
from rehabscope.errors import BadRequest, Busy, Conflict, NoSpace, NotFound, UnreadableInput
from rehabscope.v1.gateway_pb2 import Upload
from rehabscope_gateway.store.database import Database
from rehabscope_gateway.store.files import Files, adopt, expire, in_parts
from rehabscope_gateway.store.tables import after, now, uploads

RECORDING = "recording"
ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class Uploads:
    database: Database
    files: Files
    patience_s: float  # with an upload that no assessment takes

    def get(self, tenant: str, upload_id: str) -> Upload:
        return _message(self._row(tenant, upload_id))

    def receive(self, tenant: str, header: Upload, chunks: Iterable[bytes]) -> Upload:
        row = self._started(tenant, header)
        if row.complete:
            return _message(row)
        if header.received_bytes > row.received:
            raise Conflict(f"The gateway has {row.received} bytes of this upload. Go on from there.")
        received, digest = row.received, hashlib.sha256()
        try:
            for part in in_parts(_skipping(chunks, received - header.received_bytes)):
                if received + len(part) > row.size:
                    raise UnreadableInput("More has arrived than the header's size. Upload the file again.")
                self._append(row, received, part)
                received += len(part)
                digest.update(part)
            if received < row.size:
                return self.get(tenant, header.id)
            if row.received:  # the start came in an earlier call
                digest = hashlib.sha256()
                for part in self.files.read(row.owner, RECORDING):
                    digest.update(part)
            if digest.hexdigest() != row.sha256:
                raise UnreadableInput(
                    "The upload does not match its checksum, and was discarded. Upload the file again."
                )
        except UnreadableInput, NoSpace:  # its parts are of no use, or stand in everybody's way
            self._remove(uploads.c.owner == row.owner)
            raise
        with self.database.transaction() as connection:
            connection.execute(update(uploads).where(uploads.c.owner == row.owner).values(complete=True))
        return self.get(tenant, header.id)

    def sweep(self) -> None:
        self._remove(uploads.c.expires <= now())

    def _started(self, tenant: str, header: Upload) -> Any:
        sha256 = header.sha256.lower()
        if not (ID.fullmatch(header.id) and re.fullmatch("[0-9a-f]{64}", sha256)):
            raise BadRequest(
                "An upload needs an id of up to 64 letters, digits and dashes, and a SHA-256 in hexadecimal."
            )
        if not header.size_bytes:
            raise UnreadableInput("The file is empty. Copy it from the camera again.")
        limits.check_size(header.size_bytes)
        new = {
            "tenant": tenant,
            "id": header.id,
            "owner": uuid.uuid4().hex,
            "size": header.size_bytes,
            "sha256": sha256,
        }
        with self.database.transaction() as connection:
            connection.execute(
                self.database.insert(uploads).values(**new, expires=after(self.patience_s)).on_conflict_do_nothing()
            )
        row = self._row(tenant, header.id)
        if (row.size, row.sha256) != (header.size_bytes, sha256):
            raise Conflict("That id belongs to the upload of another file. Choose a new one.")
        return row

    def _append(self, row: Any, offset: int, part: bytes) -> None:
        key = self.files.put(part)
        with self.database.transaction() as connection:
            unchanged = (uploads.c.owner == row.owner) & (uploads.c.received == offset)
            grown = update(uploads).where(unchanged).values(received=offset + len(part), expires=after(self.patience_s))
            if ours := connection.execute(grown).rowcount:
                adopt(connection, [key], row.owner, RECORDING, None, offset)
        if not ours:
            self.files.discard([key])
            raise Busy("Another call is adding to this upload. Ask how far it has come, and go on from there.")

    def _row(self, tenant: str, upload_id: str) -> Any:
        with self.database.transaction(writing=False) as connection:
            return find(connection, tenant, upload_id)

    def _remove(self, which: Any) -> None:
        with self.database.transaction() as connection:
            expire(connection, connection.scalars(delete(uploads).where(which).returning(uploads.c.owner)).all())
        self.files.sweep()


def find(connection: Connection, tenant: str, upload_id: str) -> Any:
    own = select(uploads).where(uploads.c.tenant == tenant, uploads.c.id == upload_id)
    if not (row := ID.fullmatch(upload_id) and connection.execute(own).first()):
        raise NotFound("There is no such upload. One that no assessment takes is removed after a time.")
    return row


def _skipping(chunks: Iterable[bytes], known: int) -> Iterator[bytes]:
    """A broken call may have stored a part after its caller asked how far it had come."""
    for chunk in chunks:
        yield chunk[known:]
        known = max(known - len(chunk), 0)


def _message(row: Any) -> Upload:
    return Upload(id=row.id, size_bytes=row.size, sha256=row.sha256, received_bytes=row.received, complete=row.complete)
