"""What the overlay draws on a frame: the skeleton, and a panel with the count and the angles."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rehabscope.angles import in_words, sided, sides_of
from rehabscope.drawing import Skeleton, at_time
from rehabscope.joints import SIDES
from rehabscope.motion import Floats, Kinematics
from rehabscope.v1 import Set
from rehabscope_pose.picture import Pixels

_WHITE, _DARK = (255, 255, 255), (20, 28, 36)
_COLOURS = {"left": (90, 180, 255), "right": (255, 160, 60), "": _WHITE}  # the report's hues, lightened for video
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SUBPIXEL_BITS = 4  # whole pixels would make a slow limb's line shiver
# Lengths are in units of 1/720 of the picture's shorter side.
_UNITS = 720
_TAG_RADIUS = 17
_MARGIN, _PADDING, _ROW, _COLUMN = 14, 14, 30, 72
_TEXT_HEIGHT = 16


def draw_skeleton(pixels: Pixels, skeleton: Skeleton) -> None:
    height, width = pixels.shape[:2]
    unit = min(height, width) / _UNITS
    for side, start, end, is_finger in skeleton.bones():
        thickness = max(round(unit * (1.5 if is_finger else 3)), 1)
        for colour, extra in ((_DARK, 2), (_COLOURS[side], 0)):
            cv2.line(pixels, _fine(start), _fine(end), colour, thickness + extra, cv2.LINE_AA, _SUBPIXEL_BITS)
    for side, point in skeleton.joints():
        _disc(pixels, point, 5 * unit, side)
    for side, point in skeleton.tags(_TAG_RADIUS * unit, (width, height)).items():
        _disc(pixels, point, _TAG_RADIUS * unit, side)
        letter = side[0].upper()
        corner = (point[0] - _width(letter, unit) / 2, point[1] + _TEXT_HEIGHT * unit / 2)
        _write(pixels, letter, corner, unit, _DARK)


@dataclass(frozen=True)
class Row:
    name: str
    cells: Sequence[tuple[str, str]] = ()  # side and text, which is empty where nothing was measured
    degrees: bool = False


class Readout:
    """The panel in the top left corner."""

    def __init__(self, kinematics: Kinematics, sets: Sequence[Set]) -> None:
        self._kinematics = kinematics
        self._sets = sorted(sets, key=lambda each: each.start_s)
        self._peaks = [
            {side: sorted(r.peak_s for r in each.repetitions if r.side == side) for side in (*SIDES, "")}
            for each in self._sets
        ]

    def rows(self, time_s: float) -> list[Row]:
        """Of the set that began last. A repetition is counted as it turns, when the eye would count it."""
        rows = [Row("Simulated patient")] if self._kinematics.body.capture.simulated else []
        if not self._sets:
            return rows
        place = max(bisect_right(self._sets, time_s, key=lambda each: each.start_s) - 1, 0)
        exercise, peaks = self._sets[place].exercise, self._peaks[place]
        counted = sides_of(exercise.angles[0])
        rows.append(Row(exercise.name, [(side, side[0].upper()) for side in counted if side]))
        watched = [side for side in counted if peaks[side] or side in ("", *self._sets[place].still_sides)]
        counts = [(side, str(bisect_right(peaks[side], time_s)) if side in watched else "") for side in counted]
        rows.append(Row("Repetitions", counts))
        for angle in (*exercise.angles, *exercise.held_angles):
            cells = [(side, self._angle(sided(angle, side), time_s)) for side in sides_of(angle)]
            rows.append(Row(in_words(angle).capitalize(), cells, degrees=True))
        return rows

    def draw(self, pixels: Pixels, time_s: float) -> None:
        if not (rows := self.rows(time_s)):
            return
        unit = min(pixels.shape[:2]) / _UNITS
        left = top = (_MARGIN + _PADDING) * unit
        names_end = left + max(_width(row.name, unit) for row in rows)
        right = names_end + (max(len(row.cells) for row in rows) * _COLUMN + _PADDING + 6) * unit
        bottom = top + ((len(rows) - 1) * _ROW + _TEXT_HEIGHT + _PADDING) * unit
        pixels[round(_MARGIN * unit) : round(bottom), round(_MARGIN * unit) : round(right)] //= 4
        for line, row in enumerate(rows):
            y = top + (line * _ROW + _TEXT_HEIGHT) * unit
            _write(pixels, row.name, (left, y), unit, _WHITE)
            for column, (side, text) in enumerate(row.cells, 1):
                end = names_end + column * _COLUMN * unit
                _write(pixels, text or "-", (end - _width(text or "-", unit), y), unit, _COLOURS[side])
                if row.degrees and text:  # OpenCV 4's fonts have no degree sign
                    centre, radius = np.array([end + 5 * unit, y - 13 * unit]), round(3 * unit * 2**_SUBPIXEL_BITS)
                    cv2.circle(pixels, _fine(centre), radius, _COLOURS[side], 1, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _angle(self, name: str, time_s: float) -> str:
        values = self._kinematics.angles.get(name)
        value = np.nan if values is None else float(at_time(self._kinematics, values, time_s))
        return f"{value:z.0f}" if np.isfinite(value) else ""


def _fine(point: Floats) -> tuple[int, int]:
    return round(float(point[0]) * 2**_SUBPIXEL_BITS), round(float(point[1]) * 2**_SUBPIXEL_BITS)


def _disc(pixels: Pixels, centre: Floats, radius: float, side: str) -> None:
    for colour, reach in ((_DARK, radius + 1), (_COLOURS[side], radius)):
        cv2.circle(pixels, _fine(centre), round(reach * 2**_SUBPIXEL_BITS), colour, -1, cv2.LINE_AA, _SUBPIXEL_BITS)


def _type(unit: float) -> tuple[float, int]:
    """The font's scale and stroke. At scale 1 its capitals are 22 pixels high."""
    return _TEXT_HEIGHT * unit / 22, max(round(1.6 * unit), 1)


def _width(text: str, unit: float) -> int:
    return cv2.getTextSize(text, _FONT, *_type(unit))[0][0]


def _write(pixels: Pixels, text: str, corner: tuple[float, float], unit: float, colour: tuple[int, ...]) -> None:
    scale, stroke = _type(unit)
    cv2.putText(pixels, text, (round(corner[0]), round(corner[1])), _FONT, scale, colour, stroke, cv2.LINE_AA)
