"""Checks on the files that users give, and outputs that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rehabscope import formats, limits
from rehabscope.errors import BadRequest, UnreadableInput


def check_input(path: Path) -> None:
    """Refuse, without reading it, a recording that is missing, empty or too large."""
    try:
        _check_input(path)
    except OSError as error:  # such as a name that is too long, or a folder that may not be entered
        raise UnreadableInput(f"The file cannot be opened ({error.strerror}). Check the path.") from None


def _check_input(path: Path) -> None:
    if path.is_dir():
        if not formats.is_keypoint_file(path):
            raise UnreadableInput("This folder is not one of OpenPose's. Give a video or a keypoint file.")
        return
    if not path.is_file():
        raise UnreadableInput("There is no such file. Check the path.")
    if not os.access(path, os.R_OK):
        raise UnreadableInput("The file may not be read by this user. Check its permissions.")
    if not (size := path.stat().st_size):
        raise UnreadableInput("The file is empty. Copy it from the camera again.")
    limits.check_size(size)


@contextmanager
def staged(folder: Path, inputs: Sequence[Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` if the block succeeds. If it fails, nothing is left."""
    created = [parent for parent in (folder, *folder.parents) if not parent.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as scratch:
            yield Path(scratch)
            moves = {file: folder / file.relative_to(scratch) for file in Path(scratch).rglob("*") if file.is_file()}
            if {path.resolve() for path in inputs} & {target.resolve() for target in moves.values()}:
                raise BadRequest("The output would replace an input. Choose another place for it.")
            for file, target in moves.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
    except BaseException as error:
        for parent in created:
            with suppress(OSError):
                parent.rmdir()
        if isinstance(error, OSError):
            raise BadRequest(f"The output cannot be written ({error.strerror}). Choose another place.") from error
        raise
