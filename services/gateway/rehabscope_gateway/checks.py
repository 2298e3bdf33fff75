"""Refuses a request for what its options say, before any recording is read."""

import difflib
import re

from rehabscope import limits
from rehabscope.errors import BadRequest, OverLimit
from rehabscope.exercises import check_side, check_word
from rehabscope.findings import choose_models
from rehabscope.formats.tables import column_name
from rehabscope.joints import SIDES
from rehabscope.v1 import AssessOptions, Catalogue, Exercise, RecordingOptions

EXPORTS = ("trc", "mot", "c3d", "overlay")


def check_options(options: AssessOptions, catalogue: Catalogue) -> None:
    check_word("affected side", options.affected_side, (*SIDES, "both"))
    for export in options.exports:
        check_word("export", export, EXPORTS)
    choose_models(catalogue.models, options.models)


def check_recording_count(count: int) -> None:
    if not count:
        raise BadRequest("There is nothing to assess. Give at least one recording.")
    if count > limits.RECORDINGS:
        raise OverLimit(f"A visit may have at most {limits.RECORDINGS} recordings. Split it.")


def as_named(options: RecordingOptions, catalogue: Catalogue) -> RecordingOptions:
    """A clip of an examination may give its movement and side in its name: "FMA abduction 90 (left).mp4"."""
    words = f"_{column_name(options.name.rpartition('.')[0] or options.name)}_"
    named = [exercise.id for exercise in catalogue.exercises if exercise.examination and f"_{exercise.id}_" in words]
    if options.exercise or len(named) != 1:
        return options
    sides = [side for side in SIDES if f"_{side}_" in words or f"_{side[0]}_" in words.partition(named[0])[2]]
    found = RecordingOptions(exercise=named[0], side=sides[0] if len(sides) == 1 else "")
    found.MergeFrom(options)
    return found


def check_recording(options: RecordingOptions, catalogue: Catalogue) -> Exercise | None:
    """The recording's exercise; None if it is to be recognised."""
    exercises = {exercise.id: exercise for exercise in catalogue.exercises}
    name = options.exercise if options.exercise in exercises else re.sub(r"[ -]+", "_", options.exercise.lower())
    if name and name not in exercises:
        near = difflib.get_close_matches(name[:40], exercises, 1)
        hint = f"Did you mean {near[0]}? " if near else ""
        raise BadRequest(
            f"There is no exercise {options.exercise[:40]!r}. {hint}"
            "Give --exercise one of those that `rehabscope exercises` lists."
        )
    check_side(exercises.get(name, Exercise()), options.side)
    check_word("posture", options.conditions.posture, ("sitting", "standing", "lying"))
    try:
        options.recorded_at.ToDatetime()
    except ValueError:
        raise BadRequest("The filming time is not a valid timestamp.") from None
    return exercises.get(name)
