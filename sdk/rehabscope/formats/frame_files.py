"""Finds the files of an OpenPose recording, one for each frame, in a folder or a zip."""

import re
from collections.abc import Iterable
from pathlib import Path

from rehabscope.errors import UnreadableInput

# The frame's number is the last one in the name: clip_000000000012_keypoints.json, cam01.0012.json.
_FRAME_NUMBER = re.compile(r"(?<![0-9])([0-9]{1,18})[^0-9/]*\.json$", re.IGNORECASE)
_FILES_TO_TRY = 3  # the first may be empty, or be something else
_OPENING_BYTES = 256  # OpenPose writes only its version before the people


def is_openpose_folder(folder: Path) -> bool:
    try:
        for name in sorted(path.name for path in folder.iterdir() if _is_frame(path.name))[:_FILES_TO_TRY]:
            with (folder / name).open("rb") as file:
                if b'"people"' in file.read(_OPENING_BYTES):
                    return True
    except OSError:
        pass  # whoever goes on to list the folder reports it
    return False


def number_frames(names: Iterable[str]) -> dict[int, str]:
    """The frames' files by frame number, in order. Names have a slash after each folder."""
    frames: dict[int, str] = {}
    recordings = set()
    for name in names:
        if _is_frame(name) and (match := _FRAME_NUMBER.search(name)):
            recordings.add(name[: match.start()])
            if frames.setdefault(int(match[1]), name) != name or len(recordings) > 1:
                raise UnreadableInput(
                    "The OpenPose files are of more than one recording. Put each recording in its own folder or zip."
                )
    if not frames:
        raise UnreadableInput(
            "There are no numbered JSON files in it. Give the folder that OpenPose wrote, or a zip of that folder."
        )
    return dict(sorted(frames.items()))


def _is_frame(name: str) -> bool:
    """macOS puts a hidden twin beside each file in a zip or on a memory stick."""
    return not name.rpartition("/")[2].startswith(".") and _FRAME_NUMBER.search(name) is not None
