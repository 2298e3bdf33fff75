"""What was wrong with the filming, and how to do it better."""

from collections.abc import Iterator, Sequence

import numpy as np

from rehabscope.angles import JOINTS_OF, in_words, sided
from rehabscope.joints import SIDES, opposite
from rehabscope.motion import Kinematics
from rehabscope.series import median
from rehabscope.v1 import CaptureProblem, Set
from rehabscope_signal.cleaning import CUTOFF_HZ, trunk_length
from rehabscope_signal.visibility import SEEN, in_frame

_VIEWS = ((25, "front"), (60, "oblique"), (120, "side"), (180, "back"))  # up to each bearing, in degrees
_FROM = {"front": "the front", "oblique": "an angle", "side": "the side", "back": "behind"}
_NOTICEABLE = 0.15  # of the time
_SMALLEST_TRUNK_PX = 60  # below this the network's 256-pixel crop is an enlargement


def view_of(kinematics: Kinematics, frames: slice) -> str:
    """Empty for a depth sensor, or when no trunk was seen."""
    turns = np.radians(kinematics.camera_bearing[frames])  # a trunk that turns both ways is still filmed from the front
    bearing = abs(np.degrees(np.arctan2(median(np.sin(turns)), median(np.cos(turns)))))
    return "" if kinematics.body.capture.depth_measured else next((v for most, v in _VIEWS if bearing <= most), "")


def recording_problems(kinematics: Kinematics) -> Iterator[CaptureProblem]:
    body = kinematics.body
    if kinematics.people > 1:
        yield CaptureProblem(
            code="other_people",
            description=f"{kinematics.people} people were in view. Person {kinematics.person} was measured.",
            advice="Check the picture. If that is not the patient, choose another with --person.",
        )
    if body.capture.cuts_s:
        yield CaptureProblem(
            code="scene_cut",
            description=f"The scene changes at {body.capture.cuts_s[0]:.1f} s. No repetition is counted across a cut.",
            advice="Film each exercise in one take.",
        )
    if kinematics.rate_hz < 2 * CUTOFF_HZ - 0.1:
        yield CaptureProblem(
            code="low_frame_rate",
            description=f"At {kinematics.rate_hz:.0f} frames a second, smoothness cannot be measured.",
            advice="Film at 25 frames a second or more.",
        )
    if not body.capture.depth_measured and trunk_length(body) < _SMALLEST_TRUNK_PX:
        yield CaptureProblem(
            code="too_small",
            description="The patient is small in the picture, so the angles are less exact.",
            advice="Move the camera nearer, or film at a higher resolution.",
        )


def set_problems(
    kinematics: Kinematics, result: Set, exercised: Sequence[str], unseen: Sequence[str]
) -> Iterator[CaptureProblem]:
    exercise = result.exercise
    if result.view and result.view not in exercise.views:
        yield CaptureProblem(
            code="poor_view",
            description=f"The patient was filmed from {_FROM[result.view]}, which shows this exercise poorly.",
            advice=exercise.filming,
        )
    yield from _unseen_joints(kinematics, result, exercised)
    if any(repetition.helped for repetition in result.repetitions):
        yield CaptureProblem(
            code="helped",
            description="One hand stayed on the other hand or forearm, so one arm may have lifted the other.",
            advice="To see what each arm does alone, film again with the hands apart.",
        )
    if not result.repetitions and len(unseen) < len(exercised):
        yield CaptureProblem(
            code="no_repetitions",
            description=f"No repetition was found: {in_words(exercise.angles[0])} never went out and back by "
            f"{exercise.least_excursion_deg:.0f}° or more.",
            advice=f"Check that the recording shows this exercise. {exercise.description}",
        )


def another_person() -> CaptureProblem:
    return CaptureProblem(
        code="another_person",
        description="The person looks different after a cut. Every scene was assessed as the same patient.",
        advice="If the scenes show different people, assess each one's clip on its own.",
    )


def far_side_unclear(side: str) -> CaptureProblem:
    return CaptureProblem(
        code="far_side_unclear",
        description=f"The {side} side was the further from the camera, and its movement cannot be told from tracking "
        "error. It was not counted or measured, and its curves are not to be relied on.",
        advice=f"Film from the front, or from the {side}.",
    )


def other_side_moves(side: str) -> CaptureProblem:
    return CaptureProblem(
        code="other_side_moves",
        description=f"The exercise was given for the {side} side, but only the {opposite(side)} side does it.",
        advice="If a selfie camera mirrored the video, assess it again with --mirrored. If not, check --side.",
    )


def _unseen_joints(kinematics: Kinematics, result: Set, exercised: Sequence[str]) -> Iterator[CaptureProblem]:
    exercise, frames = result.exercise, kinematics.frames(result.start_s, result.end_s)
    angles = (*exercise.angles, *exercise.held_angles)
    sides = SIDES if "" in exercised else exercised
    needed = list(dict.fromkeys(f"{side}_{part}" for angle in angles for part in JOINTS_OF[angle] for side in sides))
    present = (kinematics.body.confidence[frames] >= SEEN).any(axis=1)
    if not present.any():
        return
    body = kinematics.body.select(needed)
    outside = ~in_frame(body)[frames][present]
    hidden = (body.confidence[frames][present] < SEEN) & ~outside
    for code, mask, fault, advice in (
        ("out_of_frame", outside, "Out of the picture", "Move the camera back until the whole movement stays in view."),
        (
            "hidden",
            hidden,
            "Hidden or unclear",
            f"Let nothing stand between the camera and these joints. {exercise.filming}",
        ),
    ):
        shares = mask.mean(axis=0)
        if names := [
            in_words(name.removesuffix("_base")) for name, s in zip(needed, shares, strict=True) if s > _NOTICEABLE
        ]:
            description = f"{fault} for up to {shares.max():.0%} of the time: {', '.join(names)}."
            yield CaptureProblem(code=code, description=description, advice=advice)

    unsupported = []
    for name, angle, side in dict.fromkeys((sided(angle, side), angle, side) for angle in angles for side in sides):
        joints = [needed.index(f"{side}_{part}") for part in JOINTS_OF[angle]]
        empty = np.isnan(kinematics.angle(name)[frames][present])
        if (empty & ~(outside | hidden)[:, joints].any(axis=1)).mean() > _NOTICEABLE:
            unsupported.append(in_words(name))
    if unsupported:
        description = f"Too uncertain from this view for part of the time: {', '.join(dict.fromkeys(unsupported))}."
        yield CaptureProblem(code="uncertain", description=description, advice=exercise.filming)
