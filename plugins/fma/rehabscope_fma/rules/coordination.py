"""Items 31 to 33: the finger from the knee to the nose, five times. They are tested once, so no best attempt counts."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from rehabscope.geometry import length
from rehabscope.motion import Floats
from rehabscope.series import bridged, lowpass, median, middle
from rehabscope_fma.clips import Clip, seen
from rehabscope_fma.definitions import threshold
from rehabscope_fma.rules.grading import NotScored, Result, Score, unseen, wrong

_ITEMS = ("31", "32", "33")
_TOUCHES, _FEWEST_TOUCHES = 5, 3
_TREMOR_FROM_HZ, _LEAST_RATE_HZ = 3.0, 20
_FINGER = 0.6  # of the forearm's length, from the wrist to the fingertip
_NEAR_THE_FACE_CM = 25
_TIMING_S = 0.3  # the error of one arm's time
_CLOSE = 0.25  # of a threshold


def coordination(clip: Clip, others: Sequence[Clip]) -> Iterator[Result]:
    if refusal := _refusal(clip):
        yield from (NotScored(item, refusal.reason, refusal.why, refusal.advice) for item in _ITEMS)
        return
    other = next((each for each in others if not _refusal(each)), None)
    yield from (_tremor(clip, other), _dysmetria(clip, other), _time(clip, other))


def _refusal(clip: Clip) -> NotScored | None:
    if not seen(clip.path("wrist")[clip.frames]):
        return unseen("", clip, "hand")
    if len(clip.repetitions) < _FEWEST_TOUCHES:
        why = f"The finger went to the nose {len(clip.repetitions)} times, and must go {_TOUCHES}."
        return NotScored("", "no_repetitions", why, "If the patient cannot do it, the form gives 0.")
    if not seen(misses := _misses(clip)):
        return NotScored("", "joints_not_seen", "The nose was not in view.", clip.exercise.filming)
    if median(length(misses)) > _NEAR_THE_FACE_CM:
        return wrong("", clip, "the finger does not come near the nose")
    return None


def _tremor(clip: Clip, other: Clip | None) -> Result:
    if clip.kinematics.rate_hz < _LEAST_RATE_HZ:
        return NotScored("31", "low_frame_rate", "A tremor does not show at this frame rate.", clip.exercise.filming)
    own, floor = _shaking_mm(clip), _shaking_mm(other) if other else threshold("jitter_mm")
    excess = np.sqrt(max(own**2 - floor**2, 0))
    evidence = f"The wrist shook by {own:.0f} mm{f', other arm {floor:.0f} mm' * bool(other)}"
    return _banded("31", excess, threshold("slight_tremor_mm"), threshold("marked_tremor_mm"), evidence)


def _shaking_mm(clip: Clip) -> float:
    """What is left of the wrist's path when the movement itself is taken out. A quick movement has faster parts."""
    rate_hz, pace_hz = clip.kinematics.rate_hz, _TOUCHES / _seconds(clip)
    path = clip.path("wrist")
    rough = length(path - lowpass(path, rate_hz, max(_TREMOR_FROM_HZ, 3.5 * pace_hz)))
    return 1000 * median(rough[clip.kinematics.frames(clip.repetitions[0].start_s, clip.repetitions[-1].end_s)])


def _dysmetria(clip: Clip, other: Clip | None) -> Result:
    misses = _misses(clip)
    usual = middle(misses)
    scatter = np.sqrt(np.nanmean(length(misses - np.nanmean(misses, axis=0)) ** 2))
    # The fingertip is only inferred, and errs in the same way for both arms.
    miss = (
        float(length(usual - middle(_misses(other))))
        if other
        else max(float(length(usual)) - threshold("slight_miss_cm"), 0)
    )
    beyond = "from where the other arm's did" if other else "from the nose, beyond the error of measurement"
    evidence = f"The finger landed {miss:.0f} cm {beyond}, with a scatter of {scatter:.0f} cm. Depth was not judged"
    if scatter >= threshold("unsystematic_cm"):
        return Score("32", 0, evidence, bool(scatter < (1 + _CLOSE) * threshold("unsystematic_cm")))
    return _banded("32", miss, threshold("slight_miss_cm"), threshold("pronounced_miss_cm"), evidence)


def _misses(clip: Clip) -> Floats:
    """(touches, 2) in centimetres, outwards and down: from the nose to the fingertip, where the hand is highest."""
    joints = ["nose", *(f"{clip.side}_{part}" for part in ("shoulder", "elbow", "wrist"))]
    nose, shoulder, elbow, wrist = clip.kinematics.body.select(joints).points[..., :2].swapaxes(0, 1)
    per_metre = median(length(wrist - shoulder) / np.maximum(length(clip.path("wrist")[:, :2]), 1e-3))
    offsets = (
        (wrist + _FINGER * (wrist - elbow) - middle(nose[clip.frames]))
        * [100 if clip.side == "left" else -100, 100]
        / per_metre
    )
    height = lowpass(bridged(-wrist[:, 1]), clip.kinematics.rate_hz, 2)
    tops = [frames.start + int(np.argmax(height[frames])) for frames in clip.attempts]
    return np.asarray(lowpass(offsets, clip.kinematics.rate_hz, 2.5)[tops])


def _time(clip: Clip, other: Clip | None) -> Result:
    if not other:
        why = "The time is judged against the other arm's, and there is none."
        return NotScored("33", "one_side_only", why, "Film the same movement with the unaffected arm.")
    own, others = _seconds(clip), _seconds(other)
    evidence = f"Five touches took {own:.1f} s, other arm {others:.1f} s"
    return _banded(
        "33", own - others - _TIMING_S, threshold("slower_s"), threshold("much_slower_s"), evidence, _TIMING_S
    )


def _seconds(clip: Clip) -> float:
    """For five touches, from the mean pace, so that a sixth or a clip cut short changes nothing."""
    return _TOUCHES * fmean(np.diff([repetition.peak_s for repetition in clip.repetitions]))


def _banded(item: str, value: float, slight: float, marked: float, evidence: str, error: float = 0) -> Score:
    close = any(abs(value - edge) < (2 * error or _CLOSE * edge) for edge in (slight, marked))
    return Score(item, 2 - int(value >= slight) - int(value >= marked), evidence, close)
