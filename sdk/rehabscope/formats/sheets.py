"""The spreadsheet in which an examiner fills in a form. docs/formats.md describes it."""

import hashlib
from pathlib import Path

from rehabscope.errors import UnreadableInput
from rehabscope.formats.tables import Row, read_table, to_number, write_table
from rehabscope.forms import Entered, forms_of
from rehabscope.joints import SIDES
from rehabscope.v1 import Assessment

_COLUMNS = ("Side", "Item", "Name", "Estimate", "Score", "Remark", "Evidence", "Section", "Assessment")
_WIDTHS = (7, 6, 48, 9, 7, 30, 90, 30, 16)  # in letters


def write_sheet(path: Path, assessment: Assessment) -> None:
    rows = [
        (
            sheet.side,
            int(item.id) if item.id.isdecimal() else item.id,
            item.name,
            item.estimate if item.HasField("estimate") else None,
            item.score if item.by_examiner else None,
            item.remark,
            "A close call. " * item.close_call + item.note,
            item.section,
            _mark(assessment),
        )
        for sheet in forms_of(assessment)
        for item in sheet.exhibits[0].form.items
    ]
    write_table(path, _COLUMNS, rows, _WIDTHS)


def read_sheet(path: Path, assessment: Assessment) -> list[Entered]:
    """The rows that have a score. Only the columns Item and Score are needed."""
    rows, entries = read_table(path, key="item"), dict[tuple[str, str], Entered]()
    if rows and "score" not in rows[0].cells:
        raise UnreadableInput("The sheet has no column named 'score'. Add one to its header.")
    estimates = {(s.side, item.id): item for s in forms_of(assessment) for item in s.exhibits[0].form.items}
    for row in rows:
        if row.cells.get("assessment", "").lower() not in ("", _mark(assessment)):
            raise UnreadableInput(f"Line {row.line} of the sheet belongs to another assessment. Give this one's own.")
        side, item = _subject(row)
        known, typed = estimates.get((side, item)), to_number(row.cells.get("estimate", ""))
        if not row.cells["score"]:
            if known and typed is not None and not (known.HasField("estimate") and typed == known.estimate):
                raise UnreadableInput(f"Line {row.line} of the sheet has a changed Estimate. Write it under Score.")
            continue
        if (score := to_number(row.cells["score"])) is None or not score.is_integer():
            raise UnreadableInput(f"Line {row.line} of the sheet has no whole number under Score. Correct or empty it.")
        entry = Entered(side, item, int(score), row.cells.get("remark", ""))
        if entries.setdefault((side, item), entry).score != entry.score:
            raise UnreadableInput(f"Line {row.line} of the sheet scores an item a second time. Remove one.")
    return list(entries.values())


def _subject(row: Row) -> tuple[str, str]:
    word, number = row.cells.get("side", "").lower(), to_number(row.cells["item"].rstrip("."))
    side = next((side for side in SIDES if word in (side, side[0])), "")
    if word and not side:
        raise UnreadableInput(f"Line {row.line} of the sheet has an unknown side. Write left or right.")
    return side, row.cells["item"] if number is None else f"{number:g}"


def _mark(assessment: Assessment) -> str:
    """Ties a sheet to its recordings, so that one patient's scores cannot be read into another's report."""
    recordings = b"".join(recording.SerializeToString(deterministic=True) for recording in assessment.recordings)
    return f"id-{hashlib.sha256(recordings + assessment.patient.encode()).hexdigest()[:10]}"
