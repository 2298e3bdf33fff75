"""Items 5 and 7 to 11: from the opposite knee to the ear, and back."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rehabscope.geometry import dot, length
from rehabscope.joints import opposite
from rehabscope.motion import Floats
from rehabscope.series import bridged, lowpass, median, quantile
from rehabscope_fma.clips import Clip, seen
from rehabscope_fma.definitions import threshold
from rehabscope_fma.rules.grading import NotScored, Range, Reading, Result, unseen, wrong

_STRAIGHT = 150.0  # an elbow's straightness is this less its flexion
_ADDUCTION_ERROR = 8.0  # percent of the shoulders' width, from the front
_OVERHEAD_DEG = 140
_AT_AN_END = 0.06  # of the way
_PRESS_DEG = 50
_LOW_M = 0.2  # below the shoulder, as on the lap
_IN_FRONT = -5  # percent of the shoulders' width; a hanging hand is further out


def synergies(clip: Clip, others: Sequence[Clip]) -> Iterator[Result]:
    moved, elbow_moved, turned = threshold("moved_deg"), threshold("elbow_moved_deg"), threshold("hand_moved_deg")
    full_turn = threshold("full_turn_deg")

    def straightened(reached: float) -> str:
        return f"{max(_STRAIGHT - reached, 0):.0f}°"

    to_the_ear = (
        (Range("5", threshold("full_90_deg"), 90, moved, "reached {:.0f}°".format), _abduction, "upper arm"),
        (Range("7", threshold("full_elbow_flexion_deg"), 140, elbow_moved, "bent to {:.0f}°".format), _flexion, "arm"),
        (Range("8", full_turn, 60, turned, "turned to {:.0f}° of supination".format), _supination, "hand"),
    )
    crossed = "the wrist came {:.0f}% of the way to the other shoulder".format
    to_the_knee = (
        (Range("9", threshold("full_adduction"), 55, 25, crossed, "{:.0f}%".format), _adduction, "arm or a shoulder"),
        (
            Range(
                "10",
                _STRAIGHT - threshold("straight_deg"),
                _STRAIGHT - 10,
                elbow_moved,
                lambda r: f"straightened to {straightened(r)}",
                straightened,
            ),
            _extension,
            "arm",
        ),
        (Range("11", full_turn, 60, turned, "turned to {:.0f}° of pronation".format), _pronation, "hand"),
    )
    other_movement = _other_movement(clip)
    for back, items in enumerate((to_the_ear, to_the_knee)):
        for asked, measure, part in items:
            if other_movement:
                yield wrong(asked.item, clip, other_movement)
            elif not seen(clip.path("wrist")[clip.frames]):
                yield unseen(asked.item, clip, "arm")
            elif back and clip.still:
                why = "The hand never was at the ear, so the way back was not shown."
                yield NotScored(
                    asked.item, "no_start_position", why, "Place the hand at the ear, and film the way back."
                )
            else:
                yield from asked.grades(_reader(measure, bool(back)), clip, others, part)


def _other_movement(clip: Clip) -> str:
    if quantile(clip.angle("shoulder_elevation")[clip.frames], 0.95) > _OVERHEAD_DEG:
        return "the arm goes overhead"
    inwards, ends = _adduction(clip)[0], [knee for back in (False, True) for knee, _ in _ends(clip, back)]
    if clip.still:
        return "the hand is held up" * (median(clip.path("wrist")[clip.frames, 1]) < _LOW_M)
    if ends and median(inwards[np.concatenate(ends)]) < _IN_FRONT:
        return "the hand goes down beside the body, and not to a knee"
    if any(reading.moved < -_PRESS_DEG for reading in _reader(_flexion, back=False)(clip)):
        return "the elbow straightens as the hand rises, as in a press"
    return ""


def _reader(measure: Callable[[Clip], tuple[Floats, str]], back: bool) -> Callable[[Clip], list[Reading]]:
    def read(clip: Clip) -> list[Reading]:
        (values, angle), readings = measure(clip), []
        for knee, ear in _ends(clip, back):
            first, last = (ear, knee) if back else (knee, ear)
            start, end = median(values[first]), median(values[last])
            error = clip.error(angle, slice(last[0], last[-1] + 1)) if angle else _ADDUCTION_ERROR
            moved = 0 if clip.still and angle != "forearm_rotation" else end - start
            if np.isfinite(start + end + error):
                readings.append(Reading(end, moved, error))
        return readings

    return read


def _ends(clip: Clip, back: bool) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """In each attempt, the frames in which the hand is at the knee, and those at the ear, as far as it gets."""
    arm = lowpass(
        bridged(np.hstack([clip.path(joint)[:, :2] for joint in ("wrist", "elbow")])), clip.kinematics.rate_hz, 2
    )
    for frames in clip.attempts:
        every = np.arange(frames.start, frames.stop)
        ear = every[np.argmin(arm[frames, 1] + arm[frames, 3])]  # the wrist alone is highest on its way there
        away, way = length(arm[frames] - arm[ear]), every >= ear if back else every <= ear
        if clip.still or away[way].max() >= away.max() / 2:  # or the clip lacks this way
            near = _AT_AN_END * away[way].max()
            yield every[way & (away >= away[way].max() - near)], every[away <= 2 * near]


def _abduction(clip: Clip) -> tuple[Floats, str]:
    """The upper arm's angle from hanging, as seen from the front. Across the body it is negative."""
    elevation, plane = (
        np.radians(clip.angle("shoulder_elevation")),
        np.radians(np.nan_to_num(clip.angle("shoulder_plane"))),
    )
    outwards = np.sin(elevation) * np.cos(plane)
    sideways = np.degrees(np.arctan2(outwards, np.cos(elevation)))
    return np.where(np.cos(plane) > 0.5, sideways, np.degrees(np.arcsin(outwards))), "shoulder_elevation"


def _adduction(clip: Clip) -> tuple[Floats, str]:
    shoulders = clip.kinematics.body.position(f"{opposite(clip.side)}_shoulder") - clip.position("shoulder")
    return 100 * dot(clip.position("wrist") - clip.position("shoulder"), shoulders) / length(shoulders) ** 2, ""


def _flexion(clip: Clip) -> tuple[Floats, str]:
    return clip.angle("elbow_flexion"), "elbow_flexion"


def _extension(clip: Clip) -> tuple[Floats, str]:
    return _STRAIGHT - clip.angle("elbow_flexion"), "elbow_flexion"


def _supination(clip: Clip) -> tuple[Floats, str]:
    return clip.angle("forearm_rotation"), "forearm_rotation"


def _pronation(clip: Clip) -> tuple[Floats, str]:
    return -clip.angle("forearm_rotation"), "forearm_rotation"
