"""Reads bare tables of numbers, which only their width and their geometry identify: Kinect v2, and UI-PRMD's."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from rehabscope import limits
from rehabscope.errors import UnreadableInput
from rehabscope.formats import markers
from rehabscope.formats.hints import frame_times
from rehabscope.formats.numeric import NumberReader, coordinates
from rehabscope.formats.tables import Line
from rehabscope.joints import SIDES
from rehabscope.linking import Sighting, link
from rehabscope.motion import Floats, Track
from rehabscope.v1 import Capture, KeypointHints

KINECT_V2 = (
    *("pelvis", "spine_mid", "neck", "head"),
    *(f"{side}_{part}" for side in SIDES for part in ("shoulder", "elbow", "wrist", "palm")),
    *(f"{side}_{part}" for side in SIDES for part in ("hip", "knee", "ankle", "toe")),
    "spine_shoulder",
    *(f"{side}_{part}" for side in SIDES for part in ("fingertips", "thumb")),
)
_PLUG_IN_GAIT = (
    *("LFHD", "RFHD", "LBHD", "RBHD", "C7", "T10", "CLAV", "STRN", "RBAK"),
    *(side + part for side in "LR" for part in ("SHO", "UPA", "ELB", "FRM", "WRA", "WRB", "FIN")),
    *("LASI", "RASI", "LPSI", "RPSI"),
    *(side + part for side in "LR" for part in ("THI", "KNE", "TIB", "ANK", "HEE", "TOE")),
)
_XYZ, _XYZ_STATE, _UIPRMD_KINECT, _UIPRMD_VICON = 75, 100, 66, 117  # columns
_MOST_BODIES = 6  # that the sensor follows
_KINECT_RATE_HZ = 30.0  # the sensor has no other for bodies
_KINECT_FOCAL_PX = 365.0  # of its depth camera
_NEAREST_M = 0.1  # the sensor sees nothing nearer than half a metre, and writes zeros for a lost joint
_CONFIDENCE = np.array([0, 0.25, 1])  # by tracking state: not tracked, inferred (a guess), tracked
# The sensor's x is to its own left and its y is up, so the turn to our axes is half a turn, with no mirroring.
_FROM_KINECT = np.array([-1, -1, 1])


def read(lines: Iterable[Line], hints: KeypointHints) -> list[Track]:
    reader = NumberReader()
    rows = ((line, reader.row(line, _values(cells))) for line, cells in lines)
    first = next(rows)
    width = len(first[1])
    if width == _UIPRMD_KINECT:
        raise UnreadableInput(
            "With 66 columns this is half of a UI-PRMD Kinect recording: offsets from the parent joint, or angles. "
            "Neither gives the posture alone. Give the same movement's Vicon positions."
        )
    if width > _XYZ_STATE and width % _XYZ_STATE == 0:
        width = _XYZ_STATE
    if width not in (_XYZ, _XYZ_STATE, _UIPRMD_VICON):
        raise UnreadableInput(
            f"The table has no header that is known, and {width} values in a row. "
            "Give joint positions: Kinect v2's have 75 or 100 columns, and MediaPipe's need their header."
        )
    numbers, bodies = [], []
    for line, values in chain([first], rows):
        if len(values) % width or not 0 < len(values) <= _MOST_BODIES * width:
            raise UnreadableInput(f"Line {line} has {len(values)} values, not {width}. Complete or remove that row.")
        numbers += [line] * (len(values) // width)
        bodies.append(values)
        limits.check_length(0, len(bodies))
    table = coordinates(np.concatenate(bodies).reshape(-1, width))
    numbered, frame_of = np.unique(numbers, return_inverse=True)
    # A blank row is a frame with nobody in it (KIMORE's timestamps bear this out), unless one follows every row.
    frames = numbered / (np.diff(numbered).min() if len(numbered) > 1 else 1)
    if width != _UIPRMD_VICON:
        return _kinect(table, frame_of.tolist(), frame_times(frames, hints.frame_rate_hz or _KINECT_RATE_HZ))
    points = table.reshape(len(table), -1, 3) * markers.METRES["mm"]
    if len(table) != len(frames) or not markers.is_human(markers.joint_centres(_PLUG_IN_GAIT, points)):
        raise UnreadableInput(
            "The 117 columns are not Plug-in Gait's markers in millimetres; UI-PRMD's angles have as many. "
            "Give the Vicon positions."
        )
    return markers.to_tracks("vicon", _PLUG_IN_GAIT, points, frame_times(frames, hints.frame_rate_hz))


def _values(cells: Sequence[str]) -> Sequence[str]:
    """Without the empty cells that a trailing comma or a spreadsheet's padding leaves."""
    end = len(cells)
    while not cells[end - 1].strip():
        end -= 1
    return cells[0].split() if end == 1 else cells[:end]


def _kinect(table: Floats, frame_of: Sequence[int], times: Floats) -> list[Track]:
    values = table.reshape(len(table), len(KINECT_V2), -1)
    states = np.nan_to_num(values[..., 3]) if table.shape[1] == _XYZ_STATE else np.full(values.shape[:2], 2)
    seen = (states > 0) & np.isfinite(values).all(-1) & (values[..., 2] > _NEAREST_M)
    positions = np.where(seen[..., None], values[..., :3] * _FROM_KINECT, np.nan)
    joints = dict(zip(KINECT_V2, positions.swapaxes(0, 1), strict=True))
    if not (np.isin(states, (0, 1, 2)).all() and markers.is_human(joints)):
        raise UnreadableInput(
            "The table is as wide as Kinect v2's, but holds no body in metres. "
            "Give the joints' positions, not their orientations or pixels."
        )
    confidence = np.where(seen, _CONFIDENCE[states.astype(int)], 0.0)
    capture = Capture(source="kinect", depth_measured=True)
    if len(table) == len(times):
        return [Track(capture, KINECT_V2, times, confidence, positions=positions)]
    # Bodies change places in a row as they come and go. They are told apart as the depth camera saw them.
    pixels = _KINECT_FOCAL_PX * positions[..., :2] / positions[..., 2:]
    frames: list[list[Sighting]] = [[] for _ in times]
    for body, frame in enumerate(frame_of):
        frames[frame].append(Sighting(pixels[body], confidence[body], positions[body]))
    people = link(capture, KINECT_V2, times, frames)
    return [Track(capture, KINECT_V2, times, one.confidence, positions=one.positions) for one in people]
