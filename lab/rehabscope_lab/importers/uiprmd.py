"""UI-PRMD: single repetitions of ten movements by healthy people, done correctly and on purpose incorrectly."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from rehabscope.errors import UnreadableInput
from rehabscope.formats.numeric import coordinates
from rehabscope.formats.tables import read_table, to_number
from rehabscope.joints import SIDES
from rehabscope.motion import Floats, Track
from rehabscope.v1 import Capture, KeypointHints, RecordingOptions
from rehabscope_lab.listing import HEALTHY, Entry, Listing

CREDIT = (
    "UI-PRMD (Vakanski et al. 2018, Data 3(1):2), PDDL 1.0. "
    "The scores were computed from the movements by Liao et al. 2020; no clinician gave them."
)
_NAME = re.compile(r"m(?P<movement>\d\d)_(?P<person>s\d\d)_e(?P<episode>\d\d)_positions(?P<incorrect>_inc)?\.txt")
_MOVEMENTS = (
    *("squat", "hurdle_step", "inline_lunge", "side_lunge", "sit_to_stand", "straight_leg_raise"),
    *("shoulder_abduction", "shoulder_extension", "shoulder_rotation", "shoulder_scaption"),
)
_LEFT_HANDED = ("s07", "s10")  # in shoulder abduction
# Reduced/ numbers its repetitions from 1 to 90. These are the episodes that Liao's Prepare_Data_for_NN.m leaves out
# of it, correct and incorrect alike; of anybody else it is the first.
_UNSCORED = {"s06": (), "s07": (1, 4), "s09": (1, 5), "s10": ()}
_KINECT_HZ, _VICON_HZ = 30, 100

_PARENTS = (0, 0, 1, 2, 3, 4, 2, 6, 7, 8, 2, 10, 11, 12, 0, 14, 15, 16, 0, 18, 19, 20)
_JOINTS = (  # the data set names each after the segment that starts there
    *("pelvis", "spine_mid", "spine_shoulder", "neck_base", "neck", "head"),
    *(f"{side}_{part}" for side in SIDES for part in ("collar", "shoulder", "elbow", "wrist")),
    *(f"{side}_{part}" for side in SIDES for part in ("hip", "knee", "ankle", "toe")),
)
_TO_CAMERA_M = np.array([1, -1, -1]) / 100  # from centimetres to the person's left, up and forwards


def read_kinect(root: Path) -> Listing:
    return _read(root, "Kinect")


def read_vicon(root: Path) -> Listing:
    return _read(root, "Vicon")


def _read(root: Path, sensor: str) -> Listing:
    paths = sorted(root.glob(f"**/*Segmented Movements/{sensor}/Positions/*.txt"), key=lambda path: path.name)
    named = [(path, name) for path in paths if (name := _NAME.fullmatch(path.name))]
    if not named:
        raise UnreadableInput(f"The folder holds no UI-PRMD {sensor} files. Give the one with 'Segmented Movements'.")
    scores, entries = _squat_scores(root), []
    for path, name in named:
        person, correct = name["person"], not name["incorrect"]
        movement = dict(enumerate(_MOVEMENTS, 1)).get(int(name["movement"]), "")
        options = RecordingOptions(
            exercise=movement,
            side=SIDES[person not in _LEFT_HANDED] if movement == "shoulder_abduction" else "",
            hints=KeypointHints(frame_rate_hz=_VICON_HZ) if sensor == "Vicon" else None,
        )
        entries.append(
            Entry(
                path.name,
                path,
                person,
                options,
                label=scores.get((person, correct, int(name["episode"]))) if movement == "squat" else None,
                classes={"movement": movement, "correctness": "correct" if correct else "incorrect"},
                read=kinect_tracks if sensor == "Kinect" else None,
            )
        )
    return Listing(entries, (0.0, 1.0), CREDIT, {entry.person: HEALTHY for entry in entries})


def _squat_scores(root: Path) -> dict[tuple[str, bool, int], float]:
    """By person, correctness and episode."""
    if not (path := next(root.glob("**/Reduced/scores.csv"), None)):
        raise UnreadableInput(
            "UI-PRMD has no scores of its own. Add Liao's as Reduced/scores.csv: see docs/training.md."
        )
    numbered = defaultdict(list)
    for row in read_table(path, key="score"):
        number, score = re.search(r"e01_r(\d+)", row.cells.get("file", "")), to_number(row.cells["score"])
        if not number or score is None or row.cells.get("correct") not in ("0", "1") or not row.cells.get("person"):
            raise UnreadableInput(
                f"Line {row.line} of scores.csv lacks its file, person, correct or score. Fill it in."
            )
        numbered[row.cells["person"], row.cells["correct"] == "1"].append((int(number[1]), score))
    scores: dict[tuple[str, bool, int], float] = {}
    for (person, correct), rows in numbered.items():
        episodes = [episode for episode in range(1, 11) if episode not in _UNSCORED.get(person, (1,))]
        if len(rows) != len(episodes):
            raise UnreadableInput(
                f"scores.csv has {len(rows)} scores of one kind for {person}, where Liao's set has {len(episodes)}. "
                "Give the whole file."
            )
        scores |= {(person, correct, e): score for e, (_, score) in zip(episodes, sorted(rows), strict=True)}
    return scores


def kinect_tracks(positions: Path) -> list[Track]:
    """From a file of positions, and the file of angles that goes with it."""
    angles = positions.parent.with_name("Angles") / positions.name.replace("_positions", "_angles")
    try:
        offsets, degrees = _numbers(positions), _numbers(angles)
        points = joint_positions(offsets.reshape(len(offsets), 22, 3), degrees.reshape(len(offsets), 22, 3))
    except OSError, ValueError:
        raise UnreadableInput("Its positions or angles are missing or damaged. Unpack the data set again.") from None
    points = points * _TO_CAMERA_M
    capture, times = Capture(source="kinect", depth_measured=True), np.arange(len(points)) / _KINECT_HZ
    return [Track(capture, _JOINTS, times, np.ones(points.shape[:2]), positions=points)]


def _numbers(path: Path) -> Floats:
    rows = [line.replace(",", " ").split() for line in path.read_text().splitlines() if line.strip()]
    return coordinates(np.array(rows, float))


def joint_positions(offsets: Floats, degrees: Floats) -> Floats:
    """Each (frames, 22, 3). An offset is in its parent's frame, and a joint turns by Rz(c) Rx(a) Ry(b).

    The conversion that circulates with the data set turns by Rz Ry Rx and restarts the arms at the chest. This one
    agrees better with the simultaneous Vicon recordings, and keeps the feet on the floor in a squat.
    """
    turns = [Rotation.from_euler("yxz", joint[:, [1, 0, 2]], degrees=True) for joint in degrees.swapaxes(0, 1)]
    points = offsets.astype(float)
    for joint, parent in list(enumerate(_PARENTS))[1:]:
        points[:, joint] = points[:, parent] + turns[parent].apply(offsets[:, joint])
        turns[joint] = turns[parent] * turns[joint]
    return points
