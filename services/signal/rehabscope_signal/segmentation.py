"""Finds the repetitions of one exercise in a span of a recording."""

import numpy as np

from rehabscope.angles import HAND_ANGLES, joint_of, sided, sides_of
from rehabscope.exercises import typical
from rehabscope.geometry import length
from rehabscope.joints import LIMBS, SIDES, opposite
from rehabscope.motion import Floats, Kinematics
from rehabscope.series import bridged, lowpass, runs
from rehabscope.v1 import Direction, Exercise, Phase, Repetition, Set
from rehabscope_signal.capture import far_side_unclear, other_side_moves, set_problems, view_of
from rehabscope_signal.cleaning import scenes
from rehabscope_signal.counting_angle import counting_angle
from rehabscope_signal.measures import Measurer
from rehabscope_signal.swings import Swing, both_ways, swings, usual_excursion

_BODY_CUTOFF_HZ, _HAND_CUTOFF_HZ = 2.5, 6.0  # for counting only
_LONGEST_UNSEEN_S = 4.0  # a limb may leave the picture at one end of its range, and come back
_IN_VIEW = 0.3  # of the time that the patient is; a side seen for less is not counted
_JERK = 0.3  # of the usual duration
_OFF_PATH_M = 0.1  # from every posture of the other repetitions; a tired, shorter one stays on their path
_FLOOR = np.array([1, 0, 0.5])  # weights of the axes: a camera is only half as sure of depth
_WALKED_M = 0.45  # between a repetition's start and its end


def segment(kinematics: Kinematics, span: Set) -> Set:
    exercise, frames = span.exercise, kinematics.frames(span.start_s, span.end_s)
    result = Set(exercise=exercise, side=span.side, start_s=span.start_s, end_s=span.end_s, recognised=span.recognised)
    result.view = view_of(kinematics, frames)
    limbs = kinematics.body.paths(LIMBS)
    present = (kinematics.body.confidence[frames] > 0).any(axis=1).sum()
    exercised = [side for side in sides_of(exercise.angles[0]) if span.side not in SIDES or side in (span.side, "")]
    # From an angle or the side, the far limb is half guessed, and its wobbles must not pass for repetitions.
    near = kinematics.near_side(frames) if result.view in ("oblique", "side") else None
    unseen, counts = [], {}
    for side in exercised:
        angle = counting_angle(kinematics, limbs, sided(exercise.angles[0], side), frames)
        if np.isfinite(angle).sum() <= _IN_VIEW * present:
            unseen.append(side)
        elif found := _exercise_only(_find(kinematics, angle, span), limbs, side, exercise):
            repetitions = _repetitions(kinematics, span, side, found)
            if near and side == opposite(near) and _within_error(repetitions, exercise):
                unseen.append(side)
                result.problems.append(far_side_unclear(side))
            else:
                result.repetitions.extend(repetitions)
                counts[side] = len(found)
        elif side:
            result.still_sides.append(side)
    result.repetition_count = counts[near] if near in counts else max(counts.values(), default=0)
    result.problems.extend(set_problems(kinematics, result, exercised, unseen))
    if span.side in result.still_sides:
        other = counting_angle(kinematics, limbs, sided(exercise.angles[0], opposite(span.side)), frames)
        if _exercise_only(_find(kinematics, other, span), limbs, opposite(span.side), exercise):
            result.problems.append(other_side_moves(span.side))
    return result


def _within_error(repetitions: list[Repetition], exercise: Exercise) -> bool:
    moved = typical(Set(repetitions=repetitions), repetitions[0].side, "range_of_motion", exercise.angles[0])
    return moved is not None and moved.value < moved.uncertainty


def _find(kinematics: Kinematics, angle: Floats, span: Set) -> list[Swing]:
    exercise, rate_hz = span.exercise, kinematics.rate_hz
    cutoff_hz = _HAND_CUTOFF_HZ if exercise.angles[0] in HAND_ANGLES else _BODY_CUTOFF_HZ
    sign = -1 if exercise.direction == Direction.DIRECTION_FALLS else 1
    stretches = {}
    for scene in scenes(kinematics.body):
        followed = np.isfinite(angle[scene])
        for gap in runs(~followed):
            inside = gap.start > 0 and gap.stop < len(followed)
            followed[gap] = inside and gap.stop - gap.start <= _LONGEST_UNSEEN_S * rate_hz
        for run in runs(followed):
            stretches[scene.start + run.start] = sign * lowpass(bridged(angle[scene][run]), rate_hz, cutoff_hz)
    usual = usual_excursion(list(stretches.values()), exercise.least_excursion_deg)
    find = both_ways if exercise.direction == Direction.DIRECTION_BOTH_WAYS else swings
    return [
        swing.later(first) for first, y in stretches.items() for swing in find(y, exercise.least_excursion_deg, usual)
    ]


def _exercise_only(found: list[Swing], limbs: Floats, side: str, exercise: Exercise) -> list[Swing]:
    """Leave out walking, and the reaching for weights or handles that comes before and after a set."""
    found = [swing for swing in found if not _walked(limbs, swing)]
    if joint_of(exercise.angles[0]) not in ("shoulder", "elbow"):
        return found
    shoulder, *arm = (limbs[:, LIMBS.index(f"{side}_{part}"), :2] for part in ("shoulder", "elbow", "wrist"))
    posture = np.stack(arm, axis=1) - shoulder[:, None]
    for end in (0, -1):
        while len(found) > 3:
            path = np.concatenate([posture[swing.start : swing.end + 1] for swing in found[1:-1]])
            off_path = np.fmin.reduce(length(path - posture[found[end].peak]).max(axis=1)) > _OFF_PATH_M
            frames = [swing.end - swing.start for swing in found]
            if not (off_path or frames[end] < _JERK * np.median(frames)):
                break
            del found[end]
    return found


def _walked(limbs: Floats, swing: Swing) -> bool:
    """Legs bend and arms swing in walking too, but after a repetition some part of the body is where it was."""
    moved = length((limbs[swing.end] - limbs[swing.start]) * _FLOOR)
    return bool(np.fmin.reduce(moved) > _WALKED_M)


def _repetitions(kinematics: Kinematics, span: Set, side: str, found: list[Swing]) -> list[Repetition]:
    times, measurer = kinematics.times, Measurer(kinematics, span.exercise, side, found)
    present = kinematics.body.confidence.max(axis=1) > 0
    return [
        Repetition(
            side=side,
            number=number,
            start_s=times[swing.start],
            peak_s=times[swing.peak],
            end_s=times[swing.end],
            phases=[
                Phase(name=name, start_s=times[frames[0]], end_s=times[frames[1]])
                for name, frames in zip(span.exercise.phases, (swing.out, swing.back), strict=True)
                if frames
            ],
            measures=measurer.measures(swing),
            partial=not (swing.whole and present[swing.start : swing.end + 1].all()),
            helped=measurer.helped(swing),
        )
        for number, swing in enumerate(found, 1)
    ]
