"""The files of an assessment."""

from pathlib import Path

from rehabscope import formats
from rehabscope.assessor import to_json
from rehabscope.motion import Visit
from rehabscope.v1 import AssessOptions
from rehabscope_gateway.report import render

_EXPORTS = {
    "mot": ("angles.mot", formats.write_angles),
    "trc": ("markers.trc", formats.write_markers),
    "c3d": ("markers.c3d", formats.write_markers),
}


def numbered(name: str, recording: int) -> str:
    """The first recording's file is angles.csv, and the second's angles-2.csv."""
    return name if recording == 1 else name.replace(".", f"-{recording}.")


def write_outputs(visit: Visit, options: AssessOptions, folder: Path) -> None:
    (folder / "report.html").write_text(render(visit, options.blur_faces), encoding="utf-8")
    (folder / "assessment.json").write_text(to_json(visit.assessment) + "\n", encoding="utf-8")
    exports = [export for kind, export in _EXPORTS.items() if kind in options.exports]
    for number, kinematics in enumerate(visit.kinematics, 1):
        for name, write in (("angles.csv", formats.write_angles), *exports):
            write(folder / numbered(name, number), kinematics)
