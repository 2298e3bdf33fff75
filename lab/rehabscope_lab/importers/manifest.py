"""A clinic's own recordings: the manifest of docs/formats.md, with a person and what is known in each row."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rehabscope.errors import BadRequest, RehabscopeError, UnreadableInput
from rehabscope.files import check_input
from rehabscope.formats.manifest import ManifestRow, read_manifest
from rehabscope.formats.tables import column_name, read_table, to_number
from rehabscope_lab.listing import HEALTHY, Entry, Listing

CREDIT = "The recordings and labels of whoever trained this model, under their own terms."
_PART = "label_"  # the start of a subscore's column
_HEALTHY_WORDS = (HEALTHY, "control", "controls", "healthy_control", "healthy_controls")
_CORRECTNESS = {
    "": "",
    **dict.fromkeys(("yes", "y", "true", "1", "correct"), "correct"),
    **dict.fromkeys(("no", "n", "false", "0", "incorrect"), "incorrect"),
}
_ITEM, _BEST_ITEM_SCORE = re.compile(r"item_?0*([0-9]+)(?:_rater_?([12]))?"), 2
_NUMBER = r"\s*(-?[0-9]+(?:[.,][0-9]+)?)\s*"


def parse_scale(text: str) -> tuple[float, float] | None:
    if not text:
        return None
    if match := re.fullmatch(f"{_NUMBER}[-–]{_NUMBER}", text):
        low, high = (float(end.replace(",", ".")) for end in match.groups())
        if low < high:
            return low, high
    raise BadRequest("The scale is not a range of labels. Write the lowest and the highest, such as --scale 0-50.")


def read(path: Path, scale: tuple[float, float] | None, columns: Sequence[str]) -> Listing:
    """Without a scale, that of the labels is taken."""
    rows, table = read_manifest(path), read_table(path, key="file")
    for column in columns:
        if column not in table[0].cells and f"{column}_id" not in table[0].cells:
            raise UnreadableInput(f"The manifest has no column named '{column}'. Add one to its header.")
    entries, groups, spellings, faults = [], dict[str, str](), dict[str, str](), []
    for row, cells in zip(rows, (row.cells for row in table), strict=True):
        place = f"Line {row.line} of the manifest"
        try:
            person = _person(row, cells, spellings)
            _check_file(row)
            label = _label(cells["label"], "label", scale) if "label" in columns else None
            parts = {
                name.removeprefix(_PART): _label(cell, name, None)
                for name, cell in cells.items()
                if name.startswith(_PART) and to_number(cell) is not None
            }
            classes, clinical = _classes(row, cells), _clinical(cells)
            items = _items(cells) if "side" in columns else ({}, {})
            if "group" in columns and not cells["group"]:
                raise BadRequest("'group' is empty. Write healthy, or the diagnosis.")
            if group := column_name(cells.get("group", "")):
                group = HEALTHY if group in _HEALTHY_WORDS else group
                if groups.setdefault(person, group) != group:
                    raise BadRequest("An earlier row puts this person in another group. Give each person one.")
        except RehabscopeError as error:
            faults.append((row.line, str(error)))
        else:
            entries.append(
                Entry(
                    place, row.path, person, row.options, label, parts, classes, row.visit or "only", clinical, *items
                )
            )
    if faults:
        raise UnreadableInput(_one_line(faults))
    labels = [entry.label for entry in entries if entry.label is not None]
    if labels and min(labels) == max(labels):
        raise UnreadableInput("Every row of the manifest has the same label. Add recordings with other scores.")
    scale = scale or (min(labels, default=0), max(labels, default=_BEST_ITEM_SCORE))
    return Listing(entries, scale, CREDIT, groups, mendable=True)


def _classes(row: ManifestRow, cells: Mapping[str, str]) -> dict[str, str]:
    word = column_name(cells.get("correct", ""))
    if word not in _CORRECTNESS:
        raise BadRequest("'correct' has an unknown value. Write yes or no, or leave it empty.")
    classes = {"movement": row.options.exercise, "correctness": _CORRECTNESS[word], "affected_side": row.affected_side}
    return {name: own for name, own in classes.items() if own}


def _items(cells: Mapping[str, str]) -> tuple[dict[str, float], dict[str, float]]:
    """The first rater's scores and the second's, from columns such as "item 13" and "item 13 rater 2"."""
    raters: tuple[dict[str, float], dict[str, float]] = {}, {}
    for name, cell in cells.items():
        if cell and (column := _ITEM.fullmatch(name)):
            if (score := to_number(cell)) is None or score not in range(_BEST_ITEM_SCORE + 1):
                raise BadRequest(f"'{name}' is not a score. Write 0, 1 or 2, or leave it empty.")
            raters[column[2] == "2"][column[1]] = score
    if raters[0] and not cells["side"]:
        raise BadRequest("'side' is empty. Write the arm that was scored.")
    return raters


def _clinical(cells: Mapping[str, str]) -> dict[str, float]:
    if not (cell := cells.get("fugl_meyer")):
        return {}
    if (total := to_number(cell)) is None or not 0 <= total <= 66:
        raise BadRequest("'fugl_meyer' is not a total of the upper extremity. Write a number from 0 to 66.")
    return {"fugl_meyer": total}


def _person(row: ManifestRow, cells: Mapping[str, str], spellings: dict[str, str]) -> str:
    """ "P01" and "p01" are one person. Taking them for two would put that person on both sides of a split."""
    person = cells.get("person") or cells.get("person_id") or row.patient
    if not person:
        raise BadRequest("It names no person. Fill in the column 'person', with one reference for each person.")
    return spellings.setdefault("".join(person.casefold().split()), person)


def _check_file(row: ManifestRow) -> None:
    try:
        check_input(row.path)
    except RehabscopeError as error:
        raise type(error)(f"{row.path.name}: {error}") from None


def _label(cell: str, column: str, scale: tuple[float, float] | None) -> float:
    if not cell:
        raise BadRequest(f"'{column}' is empty. Fill in the score, or remove the row.")
    if "_" in cell or (label := to_number(cell.replace("−", "-"))) is None:
        raise BadRequest(f"'{column}' is not a number. Write the score alone, such as 37.5.")
    if scale and not scale[0] <= label <= scale[1]:
        raise BadRequest(f"'{column}' lies outside the scale of {scale[0]:g} to {scale[1]:g}. Correct it or --scale.")
    return label


def _one_line(faults: list[tuple[int, str]]) -> str:
    """The first fault in full, and where the others are."""
    (line, cause), *others = faults
    lines = ", ".join(str(number) for number, _ in others[:10]) + (f" and {len(others) - 10} more" * (len(others) > 10))
    return f"Line {line} of the manifest: {cause}" + (f" Other lines with a fault: {lines}." if others else "")
