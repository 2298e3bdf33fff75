"""Items 14, 17, 20 and 22 to 25: the forearm, the wrist and the fingers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rehabscope.angles import HAND_ANGLES, in_words
from rehabscope.geometry import unit
from rehabscope.motion import Floats
from rehabscope.series import lowpass, median
from rehabscope_fma.clips import Clip, seen, spread
from rehabscope_fma.definitions import threshold
from rehabscope_fma.rules.grading import NotScored, Range, Reading, Result, Score, arc, stroke, wrong

_OPEN = 270.0  # a hand's openness is this less its closure
_BENT_DEG = 45  # between a straight elbow and one at 90°
_ARM_MOVES_DEG = 55  # within one attempt
_ARM_WANDERS_DEG = 40
_OUTWEIGHED = 1.7  # times as plain a movement as the one that is asked for
_CIRCLE_ERROR_DEG = 10.0  # assumed, as the hand's other errors are


@dataclass(frozen=True)
class Arc:
    """A turn of the forearm or the wrist, with the elbow held bent or straight."""

    item: str
    angle: str
    bent: bool

    def __call__(self, clip: Clip, others: Sequence[Clip]) -> Iterator[Result]:
        turning = self.angle == "forearm_rotation"
        full, most = (threshold("full_rotation_arc_deg"), 145) if turning else (threshold("full_wrist_arc_deg"), 125)
        asked = Range(self.item, full, most, threshold("hand_moved_deg"), "moved through {:.0f}°".format)
        elbow = median(np.concatenate([clip.angle("elbow_flexion")[frames] for frames in _held(clip) or [clip.frames]]))
        if refusal := _other_movement(self.item, clip, self.angle):
            yield refusal
        elif not (np.isfinite(elbow) or clip.exercise.examination) or (
            elbow < _BENT_DEG if self.bent else elbow >= _BENT_DEG
        ):
            wanted = "at 90°" if self.bent else "straight"
            why = (
                f"The elbow was {f'bent by {elbow:.0f}°' if np.isfinite(elbow) else 'not seen'}, and must be {wanted}."
            )
            advice = "If the patient cannot take that position, the form gives 0." * turning
            yield NotScored(self.item, "no_start_position", why, advice)
        else:
            for result in asked.grades(
                _reader(arc, self.angle),
                clip,
                [o for o in others if not _other_movement("", o, self.angle)],
                "hand or forearm",
            ):
                lost = turning and isinstance(result, Score) and result.value == 2 and _position_lost(clip)
                yield (
                    replace(result, value=1, evidence=f"{result.evidence}, but the arm left its position")
                    if lost and isinstance(result, Score)
                    else result
                )


def fingers(clip: Clip, others: Sequence[Clip]) -> Iterator[Result]:
    def opened(reached: float) -> str:
        return f"{_OPEN - reached:.0f}°"

    def opening(values: Floats, error: float) -> Reading | None:
        return stroke(_OPEN - values, error)

    moved = threshold("fingers_moved_deg")
    closing = Range("24", threshold("fist_deg"), 220, moved, "the fingers closed to {:.0f}° in all".format)
    extending = Range(
        "25",
        _OPEN - threshold("open_hand_deg"),
        _OPEN - 25,
        moved,
        lambda r: f"the fingers opened to {opened(r)} in all",
        opened,
    )
    for asked, read in ((closing, stroke), (extending, opening)):
        if refusal := _other_movement(asked.item, clip, "finger_closure"):
            yield refusal
        else:
            yield from asked.grades(_reader(read, "finger_closure"), clip, others, "hand")


def circles(clip: Clip, others: Sequence[Clip]) -> Iterator[Result]:
    if refusal := _other_movement("23", clip, "wrist_flexion"):
        yield refusal
        return

    def read(each: Clip) -> list[Reading]:
        return [Reading(axes[0], axes[0], _CIRCLE_ERROR_DEG)] if (axes := _circle(each)) else []

    asked = Range("23", threshold("full_circle_deg"), 80, threshold("hand_moved_deg"), "circled {:.0f}° one way".format)
    for result in asked.grades(read, clip, others, "hand"):
        if isinstance(result, Score) and result.value and (axes := _circle(clip)):
            _, short, backwards = axes
            faults = "is flat" * (short < threshold("round_circle_deg")) or "is jerky" * (backwards > 0.25)
            evidence = f"{result.evidence}; {short:.0f}° the other way{f', so the circle {faults}' * bool(faults)}"
            result = replace(result, value=min(result.value, 1 if faults else 2), evidence=evidence)
        yield result


def _circle(clip: Clip) -> tuple[float, float, float] | None:
    """The long and the short axis of the hand's swing in degrees, and the share of its way that goes backwards."""
    pointing = unit(lowpass(clip.position("middle_1") - clip.position("hand_base"), clip.kinematics.rate_hz, 3))[
        clip.frames
    ]
    if not seen(pointing):
        return None
    swing = pointing[np.isfinite(pointing[:, 0])]
    swing = swing - swing.mean(axis=0)
    long, short = (swing @ np.linalg.svd(swing, full_matrices=False)[2][:2].T).T
    sizes = np.diff(np.quantile([long, short], [0.02, 0.98], axis=1), axis=0)[0]
    swept = long[:-1] * np.diff(short) - short[:-1] * np.diff(long)
    backwards = min(swept.clip(0).sum(), -swept.clip(None, 0).sum()) / max(np.abs(swept).sum(), 1e-9)
    first, second = np.degrees(2 * np.arcsin((sizes / 2).clip(0, 1))).tolist()
    return first, second, float(backwards)


def _reader(read: Callable[[Floats, float], Reading | None], angle: str) -> Callable[[Clip], list[Reading]]:
    def readings(clip: Clip) -> list[Reading]:
        values = clip.angle(angle)
        return [reading for frames in _held(clip) if (reading := read(values[frames], clip.error(angle, frames)))]

    return readings


def _held(clip: Clip) -> list[slice]:
    """The attempts in which the arm stayed where it was. Getting into position is no part of one."""
    spans = [clip.kinematics.frames(r.start_s, r.end_s) for r in clip.repetitions] or [clip.frames]
    return [frames for frames in spans if not _arm_moves(clip, frames) > _ARM_MOVES_DEG]


def _position_lost(clip: Clip) -> bool:
    return all(_arm_moves(clip, frames) > _ARM_WANDERS_DEG for frames in _held(clip))


def _arm_moves(clip: Clip, frames: slice) -> float:
    return float(np.fmax.reduce([spread(clip.angle(name)[frames]) for name in ("shoulder_elevation", "elbow_flexion")]))


def _other_movement(item: str, clip: Clip, angle: str) -> NotScored | None:
    if not _held(clip):
        return wrong(item, clip, "the whole arm moves")
    plain = clip.hand_movements
    for name in HAND_ANGLES:
        if plain[name] > 1 and plain[name] > _OUTWEIGHED * plain[angle]:
            return wrong(item, clip, f"what changes is the {in_words(name)}")
    return None
