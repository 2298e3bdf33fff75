"""Writes the angles, with a row for each frame."""

from pathlib import Path

import numpy as np

from rehabscope.formats.numeric import decimal_rows
from rehabscope.motion import Kinematics

_DECIMALS = 2  # of a degree, far below the error of any source


def write_csv(path: Path, kinematics: Kinematics) -> None:
    _write(path, kinematics, "time_s", separator=",", missing="")


def write_mot(path: Path, kinematics: Kinematics) -> None:
    """OpenSim's motion file. The columns keep our names, since a model's coordinates are defined otherwise."""
    counts = f"nRows={len(kinematics.times)}\nnColumns={len(kinematics.angles) + 1}"
    # Under version 1, OpenSim 4.6's Storage class stops at the first NaN without a word.
    opening = f"Coordinates\nversion=2\n{counts}\ninDegrees=yes\nendheader\ntime"
    _write(path, kinematics, opening, separator="\t", missing="NaN")


def _write(path: Path, kinematics: Kinematics, opening: str, separator: str, missing: str) -> None:
    degrees = np.reshape(list(kinematics.angles.values()), (len(kinematics.angles), len(kinematics.times))).T
    rows = decimal_rows(degrees, _DECIMALS, separator, missing)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(separator.join([opening, *kinematics.angles]) + "\n")
        file.writelines(f"{time:.6f}{row}\n" for time, row in zip(kinematics.times, rows, strict=True))
