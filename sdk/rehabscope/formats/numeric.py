"""Turns a table's cells into an array, and an array into cells."""

import math
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

import numpy as np

from rehabscope import limits
from rehabscope.errors import UnreadableInput
from rehabscope.formats.tables import Line
from rehabscope.motion import Floats

_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "-nan(ind)", "none", "null", "-"))  # R, Excel, C++, Python


class NumberReader:
    """Reads one file's numbers, which may have decimal points or decimal commas but not both."""

    def __init__(self) -> None:
        self._marks: dict[str, int] = {}

    def row(self, line: int, cells: Sequence[str]) -> Floats:
        """NaN where a cell is empty."""
        text = "\t".join(cells)
        for mark in ".,":
            if mark in text:
                self._marks.setdefault(mark, line)
        if len(self._marks) > 1:
            raise UnreadableInput(
                f"Numbers have a point on line {self._marks['.']} and a comma on line {self._marks[',']}, so one may "
                "separate thousands. Use the original file, or save it with one decimal mark and no other."
            )
        if "," in text:
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            return np.fromiter(
                map(float, [cell or "nan" for cell in cells] if "" in cells else cells), float, len(cells)
            )
        except ValueError:
            return np.array([_typed_number(line, cell) for cell in cells])


def _typed_number(line: int, cell: str) -> float:
    if cell.strip().lower() in _MISSING:
        return math.nan
    try:
        return float(cell.replace("−", "-"))
    except ValueError:
        raise UnreadableInput(f"Line {line} has text where a number belongs. Correct or empty that cell.") from None


def read_columns(lines: Iterable[Line], columns: Sequence[int], width: int) -> Floats:
    """Each row's values in these columns, two or more. `width` is the number of the header's columns."""
    reader, rows, needed, wanted = NumberReader(), [], max(columns) + 1, itemgetter(*columns)
    for line, cells in lines:
        if len(cells) < needed or any(map(str.strip, cells[width:])):
            raise UnreadableInput(f"Line {line} does not have the header's {width} cells. Complete or remove that row.")
        rows.append(reader.row(line, wanted(cells)))
    if not rows:
        raise UnreadableInput("The table has a header and no rows. Export it again.")
    return np.array(rows)


def coordinates(values: Floats) -> Floats:
    """The values with NaN for the infinities and huge stand-ins that some tools write for a lost point."""
    return np.where(np.abs(values) < limits.COORDINATE, values, np.nan)


def decimal_rows(values: Floats, decimals: int, separator: str = ",", missing: str = "") -> Iterator[str]:
    """Each row of a 2D array as text, with the separator before every value.

    The digits are worked out for many rows at once, several times faster than formatting each value.
    """
    for block in np.array_split(values, values.size // 2**16 + 1):
        known = np.abs(block) < limits.COORDINATE
        scaled = np.rint(np.where(known, block, 0).astype(float) * 10**decimals).astype(np.int64)
        rest = np.abs(scaled)
        digits = max(len(str(rest.max(initial=0))), decimals + 1)
        # One plane for each character's place: separator, sign, digits and point. Zero bytes are then dropped.
        planes = np.zeros((digits + 3, *block.shape), np.uint8)
        planes[1], planes[-decimals - 1] = (scaled < 0) * ord("-"), ord(".")
        for place in range(digits):
            higher = rest // 10
            digit = rest - 10 * higher + ord("0")
            planes[-1 - place - (place >= decimals)] = digit if place <= decimals else digit * (rest > 0)
            rest = higher
        planes *= known
        planes[0] = ord(separator)
        for place, letter in enumerate(missing, 1):
            planes[place][~known] = ord(letter)
        for row in planes.transpose(1, 2, 0):
            yield row.tobytes().translate(None, b"\0").decode()
