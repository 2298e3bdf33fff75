"""Tracks kept on disk, so that a second run skips reading and pose. They are patient data."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from rehabscope import formats, wire
from rehabscope.errors import BadRequest, NotSetUp
from rehabscope.formats.tables import cannot_open
from rehabscope.motion import Track
from rehabscope.settings import data_dir
from rehabscope.v1 import TrackOptions

_KEYPOINT_CODE = ("rehabscope.formats", "rehabscope.linking")
_VIDEO_CODE = ("rehabscope_pose", "rehabscope.linking", "rehabscope_lab.pictures")


def default_folder() -> Path:
    return data_dir() / "tracks"


def content_digest(path: Path) -> str:
    """Of a file, or of a folder's files and their names."""
    digest = hashlib.sha256()
    try:
        for part in sorted(p for p in path.iterdir() if p.is_file()) if path.is_dir() else [path]:
            with part.open("rb") as file:
                name = os.fsencode(part.suffix.lower() if part == path else part.name)
                digest.update(name + hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise cannot_open(error) from None
    return digest.hexdigest()


class TrackCache:
    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or default_folder()

    def tracks(self, path: Path, options: TrackOptions, change: str, make: Callable[[], list[Track]]) -> list[Track]:
        """What `make` returns for this content and these options. `change` names what it does to the pictures."""
        code = _code_digest(_KEYPOINT_CODE if formats.is_keypoint_file(path) else _VIDEO_CODE)
        key = "\0".join((content_digest(path), options.SerializeToString(deterministic=True).hex(), change, code))
        stored = self._folder / f"{hashlib.sha256(key.encode()).hexdigest()}.tracks"
        with suppress(OSError, BadRequest):  # absent or damaged
            data = stored.read_bytes()
            if hashlib.sha256(data[32:]).digest() == data[:32]:
                return wire.decode_tracks(data[32:])
        tracks = make()
        self._write(stored, wire.encode_tracks(tracks))
        return tracks

    def _write(self, stored: Path, data: bytes) -> None:
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=self._folder) as scratch:
                draft = Path(scratch) / stored.name
                draft.touch(mode=0o600)
                draft.write_bytes(hashlib.sha256(data).digest() + data)
                draft.replace(stored)
        except OSError as error:
            raise NotSetUp(
                f"The pose cache cannot be written ({error.strerror}). Set REHABSCOPE_DATA_DIR to a folder that can."
            ) from error


@cache
def _code_digest(modules: tuple[str, ...]) -> str:
    """Any change to the code that makes the tracks makes them anew, whether or not a version number rose."""
    digest = hashlib.sha256()
    for spec in map(find_spec, modules):
        assert spec
        origin = Path(spec.origin or "")
        for file in sorted(origin.parent.rglob("*.py")) if spec.submodule_search_locations else [origin]:
            digest.update(file.read_bytes())
    return digest.hexdigest()
