"""The files of an assessment."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rehabscope import formats, wire
from rehabscope.assessor import to_json
from rehabscope.errors import BadRequest, UnreadableInput
from rehabscope.files import staged
from rehabscope.formats.sheets import read_sheet, write_sheet
from rehabscope.forms import forms_of, reviewed, with_change
from rehabscope.motion import Visit
from rehabscope.v1 import Assessment, AssessOptions, History
from rehabscope_gateway.report import render

SHEET = "sheet.xlsx"
_VISIT = "visit.pb"  # a serialized Visit, from which a review draws the report again
_EXPORTS = {"mot": "angles.mot", "trc": "markers.trc", "c3d": "markers.c3d"}
type Amend = Callable[[Assessment, Assessment, str], History | None]
"""Carries a review over to the stored visit, and returns its patient's history."""


def numbered(name: str, recording: int) -> str:
    """The first recording's file is angles.csv, and the second's angles-2.csv."""
    return name if recording == 1 else name.replace(".", f"-{recording}.")


def output_names(assessment: Assessment, options: AssessOptions) -> list[str]:
    """What `write_output` can make of an assessment."""
    kinds = ["angles.csv", *(name for kind, name in _EXPORTS.items() if kind in options.exports)]
    series = [numbered(name, number) for number in range(1, len(assessment.recordings) + 1) for name in kinds]
    return ["report.html", "assessment.json", *[SHEET] * bool(forms_of(assessment)), *series]


def write_output(path: Path, visit: Visit, blur_faces: bool, history: History | None = None, notice: str = "") -> None:
    """The path's name is one of `output_names`. A notice stands above the report's summary."""
    if path.name == "report.html":
        path.write_text(render(visit, blur_faces, history, notice), encoding="utf-8")
    elif path.name == "assessment.json":
        path.write_text(to_json(visit.assessment) + "\n", encoding="utf-8")
    elif path.name == SHEET:
        write_sheet(path, visit.assessment)
    else:
        kind, _, number = path.stem.partition("-")
        write = formats.write_angles if kind == "angles" else formats.write_markers
        write(path, visit.kinematics[int(number or 1) - 1])


def write_outputs(visit: Visit, options: AssessOptions, folder: Path, history: History | None = None) -> None:
    for name in output_names(visit.assessment, options):
        write_output(folder / name, visit, options.blur_faces, history)
    if forms_of(visit.assessment):
        (folder / _VISIT).write_bytes(wire.encode_visit(faceless(visit) if options.blur_faces else visit))


def review(folder: Path, sheet: Path | None, examiner: str, earlier: Path | None, amend: Amend) -> Assessment:
    """Read an examiner's scores into the assessment in a folder, and write its report again."""
    visit = _stored(folder)
    before = visit.assessment
    assessment = reviewed(visit.assessment, read_sheet(sheet or folder / SHEET, visit.assessment), examiner)
    visit = replace(visit, assessment=with_change(assessment, _stored(earlier).assessment) if earlier else assessment)
    with staged(folder) as scratch:
        history = amend(before, visit.assessment, examiner)
        (scratch / _VISIT).write_bytes(wire.encode_visit(visit))
        for name in ("report.html", "assessment.json"):
            write_output(scratch / name, visit, False, history)
    return visit.assessment


def check_unreviewed(folder: Path) -> None:
    """An examiner's scores cannot be measured again, so nothing may replace them."""
    with suppress(UnreadableInput):
        earlier = _stored(folder).assessment
        entered = any(item.by_examiner for f in forms_of(earlier) for item in f.exhibits[0].form.items)
        try:
            entered = entered or ((folder / SHEET).exists() and bool(read_sheet(folder / SHEET, earlier)))
        except UnreadableInput:  # somebody has written in it
            entered = True
        if entered:
            raise BadRequest("The output folder holds an examiner's scores. Choose another, so that they are kept.")


def _stored(folder: Path) -> Visit:
    try:
        return wire.decode_visit((folder / _VISIT).read_bytes())
    except OSError, BadRequest:
        raise UnreadableInput(f"{folder} holds no assessment with a form. Give the folder that has {SHEET}.") from None


def faceless(visit: Visit) -> Visit:
    return replace(visit, kinematics=tuple(replace(k, body=replace(k.body, stills=())) for k in visit.kinematics))
