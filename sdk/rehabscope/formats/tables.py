"""Tables as people save them, in CSV or xlsx."""

import csv
import io
import math
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from rehabscope import limits
from rehabscope.errors import OverLimit, RehabscopeError, UnreadableInput

type Line = tuple[int, list[str]]
"""A row's number, counted from 1 as an editor or a spreadsheet shows it, and its cells."""

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
TOP_ROWS = 30  # the header is looked for among this many rows that are not empty
CELL_BYTES = 8  # in memory, even when empty
_NAMED_CELL_BYTES = 100  # in a `Row`
_LONGEST_LINE = 2**22  # characters; a row of our own table with both hands has under 5,000
_TOO_WIDE = f"A row is too long, or has over {limits.COLUMNS:,} cells. Give a table with a row for each record."
_SEPARATORS = "\t;,|"  # the first wins a tie, since decimal commas split rows as evenly as the true separator does
# Where a spreadsheet starts a formula (OWASP, "CSV injection"). It may split cells at a semicolon or tab, too.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])(?=[ "]*[-=+@])')
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")  # XML and UTF-8 cannot hold them
_NOT_UTF8 = "The file is not UTF-8 text. Save it as 'CSV UTF-8' or as xlsx."


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, str]  # by `column_name`; every column is there, and an empty cell is ""


def read_table(path: Path, key: str = "") -> list[Row]:
    """The rows under the header: the first row with a column named `key`, or without one the fullest row of words."""
    lines = read_lines(path, key)
    top = list(islice(lines, TOP_ROWS))
    start = _find_header(top, key)
    columns = [column_name(cell) for cell in top[start][1]]
    check_distinct(columns)
    rows: list[Row] = []
    for line, cells in chain(top[start + 1 :], lines):
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise UnreadableInput(
                f"Line {line} has more cells than the header. Name every column, and quote text that holds a comma."
            )
        limits.check_size(len(rows) * len(columns) * _NAMED_CELL_BYTES, limits.KEYPOINT_BYTES)  # short rows are padded
        padded = chain(cells, [""] * len(columns))
        rows.append(Row(line, {name: cell.strip() for name, cell in zip(columns, padded, strict=False) if name}))
    return rows


def write_table(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Sequence[object] | Mapping[str, object]],
    widths: Sequence[int] = (),
) -> None:
    """Writes xlsx if the path ends so, or else CSV. None and NaN are left empty, and text never becomes a formula."""
    ordered = ([row.get(column) for column in columns] if isinstance(row, Mapping) else row for row in rows)
    table = [[_plain(value) for value in row] for row in chain([columns], ordered)]
    if path.suffix.lower() == ".xlsx":
        _write_workbook(path, table, widths)
        return
    text = io.StringIO()
    csv.writer(text).writerows([defused(cell) if isinstance(cell, str) else cell for cell in row] for row in table)
    # Excel needs the byte-order mark to show accents, and scripts trip over it, so it is there only when needed.
    path.write_bytes(text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig"))


def read_lines(path: Path, key: str = "") -> Iterator[Line]:
    """The rows that are not empty, read as they are asked for.

    Of a workbook, the first visible sheet with a column named `key` is read, or without one the first that is filled.
    """
    try:
        limits.check_size(path.stat().st_size, limits.KEYPOINT_BYTES)
        lines = _workbook_lines(path, key) if path.suffix.lower() == ".xlsx" else _text_lines(path)
        yield from (line for line in lines if any(map(str.strip, line[1])))
    except OSError as error:
        raise cannot_open(error) from None


def cannot_open(error: OSError) -> UnreadableInput:
    return UnreadableInput(f"The file cannot be opened: {error.strerror or 'it is damaged'}. Check it and its path.")


def column_name(cell: str) -> str:
    """`column_name(" Affected side")` is `"affected_side"`."""
    return re.sub(r"[\W_]+", "_", cell.casefold()).strip("_")


def check_distinct(columns: Sequence[str]) -> None:
    seen: dict[str, int] = {}
    for place, name in enumerate(columns, 1):
        if name and seen.setdefault(name, place) != place:
            raise UnreadableInput(f"Columns {seen[name]} and {place} have the same name. Remove or rename one.")


def to_number(cell: str) -> float | None:
    """A cell's value with either decimal mark, or None for an empty cell or for text."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def defused(text: str) -> str:
    return _FORMULA_START.sub(r"\1'", text)


def _find_header(top: Sequence[Line], key: str) -> int:
    if key:
        for place, (_, cells) in enumerate(top):
            if key in map(column_name, cells):
                return place
        raise UnreadableInput(f"The table has no column named '{key}'. Add one to its header.")
    if not top:
        raise UnreadableInput("The table is empty. Add a header and at least one row.")
    words = [sum(bool(cell.strip()) and to_number(cell) is None for cell in cells) for _, cells in top]
    return words.index(max(words))


def _text_lines(path: Path) -> Iterator[Line]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            sample = list(islice(filter(str.strip, _bounded(file)), TOP_ROWS))
            if "\0" in "".join(sample):
                raise UnreadableInput(_NOT_UTF8)
            separator = max(_SEPARATORS, key=lambda separator: _even_rows(sample, separator))
            file.seek(0)
            reader = csv.reader(_bounded(file), delimiter=separator, skipinitialspace=True, strict=True)
            line = 1
            for cells in reader:
                if len(cells) > limits.COLUMNS:
                    raise OverLimit(_TOO_WIDE)
                yield line, cells
                line = reader.line_num + 1
    except UnicodeDecodeError:
        raise UnreadableInput(_NOT_UTF8) from None
    except csv.Error:
        raise UnreadableInput("The file is no table, or has a stray quotation mark. Save it again as CSV.") from None


def _bounded(file: TextIO) -> Iterator[str]:
    """A line takes many times its size once it is split into cells."""
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise OverLimit(_TOO_WIDE)
        yield line


def _even_rows(sample: Sequence[str], separator: str) -> int:
    """How many rows the separator splits into the same number of cells."""
    try:
        widths = Counter(len(cells) for cells in csv.reader(sample, delimiter=separator) if len(cells) > 1)
    except csv.Error:  # a long row is one overlong cell under the wrong separator
        return -1
    return max(widths.values(), default=0)


def _workbook_lines(path: Path, key: str) -> Iterator[Line]:
    import openpyxl

    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")  # about styles that it would not save
    with path.open("rb") as file:
        try:
            limits.check_size(sum(part.file_size for part in zipfile.ZipFile(file).infolist()), limits.KEYPOINT_BYTES)
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # some writers state a wrong size
                top = chain.from_iterable(sheet.iter_rows(max_row=TOP_ROWS, values_only=True))
                if key and not any(column_name(str(value)) == key for value in top):
                    continue
                filled, count = False, 0
                for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
                    limits.check_length(0, line - TOP_ROWS)
                    count += len(values)  # one far cell stands for thousands of empty ones before it
                    limits.check_size(count * CELL_BYTES, limits.KEYPOINT_BYTES)
                    cells = ["" if value is None else str(value) for value in values]
                    filled = filled or any(cells)
                    yield line, cells
                if filled:
                    return
        except RehabscopeError:
            raise
        except Exception:  # openpyxl lets through whatever its zip and XML parsers raise
            raise UnreadableInput("The workbook is damaged or has a password. Save it again as plain xlsx.") from None


def _plain(value: object) -> str | float | None:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    if hasattr(value, "item"):  # one of numpy's scalars
        return _plain(value.item())
    return _CONTROL_CHARACTERS.sub("", value.isoformat() if isinstance(value, datetime) else str(value))


def _write_workbook(path: Path, table: Sequence[Sequence[str | float | None]], widths: Sequence[int]) -> None:
    import openpyxl
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook()
    book.worksheets[0].freeze_panes = "A2"
    for column, width in enumerate(widths, 1):
        book.worksheets[0].column_dimensions[get_column_letter(column)].width = width
    for line, row in enumerate(table, 1):
        for column, value in enumerate(row, 1):
            cell = book.worksheets[0].cell(line, column, value)
            if isinstance(value, str):
                cell.data_type = "s"  # openpyxl takes text that starts with "=" for a formula
    book.save(path)
