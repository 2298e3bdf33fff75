"""Keypoint files in; keypoints, angles and markers out. docs/formats.md describes each format.

The command line imports this module at every start, so the readers and writers are imported when they are called.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rehabscope.errors import BadRequest
from rehabscope.formats.frame_files import is_openpose_folder

if TYPE_CHECKING:
    from rehabscope.motion import Kinematics, Track
    from rehabscope.v1 import KeypointHints

__all__ = ["KEYPOINT_SUFFIXES", "is_keypoint_file", "read_keypoints", "write_angles", "write_markers", "write_tracks"]

KEYPOINT_SUFFIXES = (".c3d", ".csv", ".json", ".jsonl", ".mot", ".npy", ".trc", ".tsv", ".txt", ".xlsx", ".zip")
"""The endings that `read_keypoints` answers for. It refuses .mot, with a better reason than a video decoder has."""


def is_keypoint_file(path: Path) -> bool:
    """Whether the path is one recording's keypoints: a file by its ending, or a folder that OpenPose wrote."""
    return is_openpose_folder(path) if path.is_dir() else path.suffix.lower() in KEYPOINT_SUFFIXES


def read_keypoints(path: Path, hints: KeypointHints) -> list[Track]:
    """A track for each person, and at least one. Of the file's name, only the ending counts."""
    from rehabscope.formats import keypoints

    return keypoints.read(path, hints)


def write_tracks(path: Path, tracks: Sequence[Track]) -> None:
    """Writes the people of one recording as our own CSV, which `read_keypoints` reads back."""
    from rehabscope.formats import track_table

    _ending(path, "Keypoints", ".csv")
    track_table.write(path, tracks)


def write_angles(path: Path, kinematics: Kinematics) -> None:
    """Writes the angles in degrees, as .csv or as OpenSim's .mot."""
    from rehabscope.formats import angle_table

    write = angle_table.write_csv if _ending(path, "Angles", ".csv", ".mot") == ".csv" else angle_table.write_mot
    write(path, kinematics)


def write_markers(path: Path, kinematics: Kinematics) -> None:
    """Writes the joints' 3D positions, as .trc or .c3d."""
    from rehabscope.formats import c3d_file, trc_file

    write = trc_file.write if _ending(path, "Markers", ".trc", ".c3d") == ".trc" else c3d_file.write
    write(path, kinematics)


def _ending(path: Path, content: str, *allowed: str) -> str:
    if path.suffix.lower() not in allowed:
        raise BadRequest(f"{content} are written as {' or '.join(allowed)}. Give the output file such an ending.")
    return path.suffix.lower()
