"""The files of an assessment."""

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
from rehabscope.v1 import Assessment, AssessOptions
from rehabscope_gateway.report import render

SHEET = "sheet.xlsx"
_VISIT = "visit.pb"  # a serialized Visit, from which a review draws the report again
_EXPORTS = {
    "mot": ("angles.mot", formats.write_angles),
    "trc": ("markers.trc", formats.write_markers),
    "c3d": ("markers.c3d", formats.write_markers),
}


def numbered(name: str, recording: int) -> str:
    """The first recording's file is angles.csv, and the second's angles-2.csv."""
    return name if recording == 1 else name.replace(".", f"-{recording}.")


def write_outputs(visit: Visit, options: AssessOptions, folder: Path) -> None:
    if forms_of(visit.assessment):
        write_sheet(folder / SHEET, visit.assessment)
        (folder / _VISIT).write_bytes(wire.encode_visit(_faceless(visit) if options.blur_faces else visit))
    _write_results(visit, options.blur_faces, folder)
    exports = [export for kind, export in _EXPORTS.items() if kind in options.exports]
    for number, kinematics in enumerate(visit.kinematics, 1):
        for name, write in (("angles.csv", formats.write_angles), *exports):
            write(folder / numbered(name, number), kinematics)


def review(folder: Path, sheet: Path | None, examiner: str, earlier: Path | None = None) -> Assessment:
    """Read an examiner's scores into the assessment in a folder, and write its report again."""
    visit = _stored(folder)
    assessment = reviewed(visit.assessment, read_sheet(sheet or folder / SHEET, visit.assessment), examiner)
    visit = replace(visit, assessment=with_change(assessment, _stored(earlier).assessment) if earlier else assessment)
    with staged(folder) as scratch:
        (scratch / _VISIT).write_bytes(wire.encode_visit(visit))
        _write_results(visit, False, scratch)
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


def _write_results(visit: Visit, blur_faces: bool, folder: Path) -> None:
    (folder / "report.html").write_text(render(visit, blur_faces), encoding="utf-8")
    (folder / "assessment.json").write_text(to_json(visit.assessment) + "\n", encoding="utf-8")


def _stored(folder: Path) -> Visit:
    try:
        return wire.decode_visit((folder / _VISIT).read_bytes())
    except (OSError, BadRequest):
        raise UnreadableInput(f"{folder} holds no assessment with a form. Give the folder that has {SHEET}.") from None


def _faceless(visit: Visit) -> Visit:
    return replace(visit, kinematics=tuple(replace(k, body=replace(k.body, stills=())) for k in visit.kinematics))
