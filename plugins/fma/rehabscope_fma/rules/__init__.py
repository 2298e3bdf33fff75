"""The form's criteria, as rules over measured angles."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from rehabscope.angles import HAND_ANGLES
from rehabscope.joints import opposite
from rehabscope_fma.clips import Clip, spread, travel
from rehabscope_fma.definitions import items_by_exercise
from rehabscope_fma.rules.coordination import coordination
from rehabscope_fma.rules.grading import NotScored, Result, wrong
from rehabscope_fma.rules.hands import Arc, circles, fingers
from rehabscope_fma.rules.raises import ABDUCTION_90, FLEXION_90, FLEXION_180
from rehabscope_fma.rules.synergies import synergies

_RULES: dict[str, Callable[[Clip, Sequence[Clip]], Iterable[Result]]] = {  # each under the first of its items
    "5": synergies,
    "13": FLEXION_90,
    "14": Arc("14", "forearm_rotation", bent=True),
    "15": ABDUCTION_90,
    "16": FLEXION_180,
    "17": Arc("17", "forearm_rotation", bent=False),
    "20": Arc("20", "wrist_flexion", bent=True),
    "22": Arc("22", "wrist_flexion", bent=False),
    "23": circles,
    "24": fingers,
    "31": coordination,
}
_KNEES_MOVE_DEG, _HIPS_MOVE_M = 45, 0.2


def results_of(clip: Clip, others: Sequence[Clip]) -> list[Result]:
    """For each item of the clip's movement, each attempt's. `others` are the unaffected arm's clips of the same."""
    items = items_by_exercise()[clip.exercise.id]
    if refusal := _refusal(clip):
        return [NotScored(item, refusal.reason, refusal.why, refusal.advice) for item in items]
    sound = [other for other in others if not _refusal(other)]
    results = [result for item in items if item in _RULES for result in _RULES[item](clip, sound)]
    # Where most attempts are of another movement, the odd one that passes is no attempt at this.
    strays = [r for r in results if isinstance(r, NotScored) and r.reason == "wrong_movement"]
    counts, scored = Counter(r.item for r in strays), Counter(r.item for r in results if not isinstance(r, NotScored))
    return [*strays, *(r for r in results if r not in strays and counts[r.item] < max(scored[r.item], 1))]


def _refusal(clip: Clip) -> NotScored | None:
    own = clip.performance.set
    if own.view and own.view not in own.exercise.views:
        return NotScored("", "unsupported_view", f"It cannot be judged from a {own.view} view.", own.exercise.filming)
    if own.view == "side" and clip.side != clip.kinematics.near_side(clip.frames) and not own.exercise.needs_hands:
        return NotScored("", "unsupported_view", "The tested arm is behind the trunk.", own.exercise.filming)
    other = Clip(clip.performance, opposite(clip.side))
    if own.side == clip.side and not clip.repetitions and not clip.busy and other.busy:
        why = f"The {clip.side} arm was to be tested, but it is the {other.side} that moves."
        return NotScored("", "other_side_moves", why, "Check the side, and whether the video is a mirror image.")
    if clip.still and clip.busy and own.exercise.angles[0] not in HAND_ANGLES:
        return wrong("", clip, "only the hand moves")
    if 2 * sum(repetition.helped for repetition in clip.repetitions) > len(clip.repetitions):
        return NotScored("", "helped", "The other hand seems to have helped.", "Film again with the hands apart.")
    knee, hip = clip.angle("knee_flexion")[clip.frames], clip.position("hip")[clip.frames]
    if spread(knee) > _KNEES_MOVE_DEG and travel(hip[:, 1:2]) > _HIPS_MOVE_M:
        return wrong("", clip, "the legs do the work")
    return None
