"""Files and large messages as streams of chunks. A file is never whole in memory."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from rehabscope import formats, limits
from rehabscope.errors import BadRequest, NoSpace, UnreadableInput

CHUNK_BYTES = 2**20
_SCRATCH = "rehabscope-call-"


def split(data: bytes) -> Iterator[bytes]:
    return (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))


def read(path: Path, offset: int = 0) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
    except OSError as error:
        raise UnreadableInput(f"The file could not be read ({error.strerror}). Copy it again.") from error


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for one call's files, which only this user can open."""
    with tempfile.TemporaryDirectory(prefix=_SCRATCH) as name, FileLock(Path(name, "lock")):
        (folder := Path(name, "files")).mkdir()
        yield folder


def sweep_scratch() -> None:
    """Remove the folders that killed processes have left: they hold recordings."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_SCRATCH}*/lock"):
        with suppress(OSError):  # it is in use, has just gone, or is another user's
            if lock.with_name("files").exists():  # which is made only once the lock is held
                with FileLock(lock, blocking=False):
                    shutil.rmtree(lock.with_name("files"))
                shutil.rmtree(lock.parent)


def as_file(recording: Path, folder: Path) -> Path:
    """The recording itself, or for OpenPose's folder a zip of its JSON files, made in `folder`."""
    if not recording.is_dir():
        return recording
    from zipfile import ZipFile

    with ZipFile(archive := folder / "keypoints.zip", "w", strict_timestamps=False) as zipped:
        for file in recording.glob("*.[jJ][sS][oO][nN]"):
            zipped.write(file, file.name)
    return archive


def options_of[Options](requests: Iterator[Any], kind: type[Options]) -> Options:
    first = next(requests, None)
    if first is None or first.WhichOneof("part") != "options":
        raise BadRequest("The first message must hold the options.")
    assert isinstance(first.options, kind)
    return first.options


def chunks_of(requests: Iterable[Any]) -> Iterator[bytes]:
    for request in requests:
        if request.WhichOneof("part") != "chunk":
            raise BadRequest("After the options, every message must hold a chunk.")
        yield request.chunk


def join(chunks: Iterable[bytes]) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        limits.check_size(len(data), limits.KEYPOINT_BYTES)
    return bytes(data)


class Upload:
    """A recording on its way to disk. Of the sender's name for it, only a known ending is used."""

    def __init__(self, folder: Path, number: int, name: str) -> None:
        suffix = next((s for s in formats.KEYPOINT_SUFFIXES if name.lower().endswith(s)), ".video")
        self.path = folder / f"recording-{number}{suffix}"
        self.path.touch()

    def extend(self, chunks: Iterable[bytes]) -> None:
        with self.path.open("ab") as file:
            for chunk in chunks:
                limits.check_size(file.tell() + len(chunk))
                if shutil.disk_usage(self.path).free < len(chunk) + CHUNK_BYTES:
                    raise NoSpace("The server's disk is full. Free some space, or set TMPDIR to a larger disk.")
                file.write(chunk)
