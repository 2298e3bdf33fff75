"""KIMORE: GROUP/PERSON/Es1..5, each with Raw/JointPosition*.csv and Label/*.xlsx."""

from collections.abc import Mapping
from pathlib import Path

from rehabscope.errors import UnreadableInput
from rehabscope.formats.tables import read_table, to_number
from rehabscope.v1 import RecordingOptions
from rehabscope_lab.listing import HEALTHY, Entry, Listing

CREDIT = (
    "KIMORE (Capecci et al. 2019, doi 10.1109/TNSRE.2019.2923060), scored by its clinicians. "
    "Released for research; no licence was found."
)
SCALE = (0.0, 50.0)
_GROUPS = {"E": HEALTHY, "NE": HEALTHY, "B": "back_pain", "P": "parkinson", "S": "stroke"}  # by the id's prefix
_PARTS = {"primary": "po", "control": "cf"}


def read(root: Path) -> Listing:
    folders = {path.parent for path in root.glob("**/*_ID*/Es[1-5]") if path.parent.name.split("_")[0] in _GROUPS}
    if not folders:
        raise UnreadableInput("The folder holds no KIMORE recordings. Give the one that holds CG and GPP.")
    entries, groups, ages, left_out = [], {}, {}, {}
    for folder in sorted(folders, key=lambda folder: folder.name):
        person = folder.name
        groups[person] = _GROUPS[person.split("_")[0]]
        if (age := to_number(_sheet(folder, "SuppInfo").get("age", ""))) is not None:
            ages[person] = age
        scores = {name: to_number(cell) for name, cell in _sheet(folder, "ClinicalAssessment").items()}
        for number in range(1, 6):
            place = f"{person}/Es{number}"
            # A take was repeated when it was broken off. Names end in the time of day, so the last is the whole one.
            takes = sorted((folder / f"Es{number}" / "Raw").glob("JointPosition*.csv"))
            if not takes:
                left_out[place] = "It has no skeleton."
                continue
            parts = {name: scores.get(f"clinical_{code}_ex_{number}") for name, code in _PARTS.items()}
            entries.append(
                Entry(
                    place,
                    takes[-1],
                    person,
                    RecordingOptions(exercise=f"kimore_{number}"),
                    label=scores.get(f"clinical_ts_ex_{number}"),
                    parts={name: value for name, value in parts.items() if value is not None},
                    classes={"movement": f"kimore_{number}"},
                    visit="only",
                )
            )
            if entries[-1].label is None:
                left_out[place] = "It has no score."
    return Listing(entries, SCALE, CREDIT, groups, ages, left_out)


def _sheet(folder: Path, kind: str) -> Mapping[str, str]:
    """A person's one row, which each exercise's folder repeats. Some id cells are another person's; no file name is."""
    for path in sorted(folder.glob(f"Es*/Label/{kind}_{folder.name}.xlsx")):
        try:
            rows = read_table(path)
        except UnreadableInput as error:
            raise UnreadableInput(f"{path.relative_to(folder.parent)}: {error}") from None
        if rows:
            return rows[0].cells
    return {}
