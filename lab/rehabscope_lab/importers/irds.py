"""IntelliRehabDS: single repetitions, in files named PERSON_DATE_GESTURE_REPETITION_LABEL_POSITION.txt."""

import re
from pathlib import Path

from rehabscope.errors import UnreadableInput
from rehabscope.v1 import Conditions, RecordingOptions
from rehabscope_lab.listing import HEALTHY, Entry, Listing

CREDIT = "IntelliRehabDS (Miron et al. 2021, doi 10.3390/data6050046), labelled by its authors' raters. CC BY 4.0."
_NAME = re.compile(r"(?P<person>\d+)_\d+_(?P<gesture>\d+)_\d+_(?P<label>\d)_(?P<position>.+)\.txt")
_GESTURES = {
    "0": ("arm_curl", "left"),
    "1": ("arm_curl", "right"),
    "2": ("shoulder_flexion", "left"),
    "3": ("shoulder_flexion", "right"),
    "4": ("shoulder_abduction", "left"),
    "5": ("shoulder_abduction", "right"),
    "6": ("shoulder_flexion", "both"),  # mostly with the hands clasped
}
_LABELS = {"1": (1.0, "correct"), "2": (0.0, "incorrect")}


def read(root: Path) -> Listing:
    # The full data set repeats each name in RawData, in a form that is not a table.
    files = {path.name: path for path in root.rglob("*.txt") if "RawData" not in path.relative_to(root).parts}
    named = [(files[name], match) for name in sorted(files) if (match := _NAME.fullmatch(name))]
    if not named:
        raise UnreadableInput("The folder holds no IntelliRehabDS recordings. Give the one with its simplified files.")
    entries, groups, left_out = [], {}, {}
    for path, name in named:
        groups[name["person"]] = "patient" if name["person"].startswith("2") else HEALTHY  # inferred from the labels
        if name["gesture"] not in _GESTURES:
            left_out[path.name] = "Its gesture is not in the catalogue of exercises."
        elif name["label"] not in _LABELS:
            left_out[path.name] = "Its raters could not recognise the gesture."
        else:
            (exercise, side), (label, correctness) = _GESTURES[name["gesture"]], _LABELS[name["label"]]
            posture = "standing" if name["position"].lower().startswith("stand") else "sitting"
            # The gestures called left move the joints that the sensor calls right.
            options = RecordingOptions(
                exercise=exercise, side=side, mirrored=True, conditions=Conditions(posture=posture)
            )
            classes = {"movement": "forward_elevation" if side == "both" else exercise, "correctness": correctness}
            entries.append(Entry(path.name, path, name["person"], options, label, classes=classes))
    return Listing(entries, (0.0, 1.0), CREDIT, groups, left_out=left_out)
