"""The checks of names, exercises, pose back ends and trainables."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rehabscope import exercises
from rehabscope.angles import HAND_ANGLES
from rehabscope.errors import BadRequest, NotSetUp
from rehabscope.joints import VOCABULARY
from rehabscope.linking import Sighting, link
from rehabscope.testkit import Camera, film, simulate
from rehabscope.v1 import Capture, Exercise
from rehabscope_lab.conformance.cases import Take, recorded
from rehabscope_lab.conformance.movements import DEPTH
from rehabscope_lab.conformance.outcome import COUNTING, DEFINITION, DETERMINISM, NAMES, SIGHTINGS, Witness

_TASKS = ("score", "reference", "items", "classes")
_RATES_HZ = (4, 240)  # to follow a repetition of three seconds, and a phone's slow motion


def namespace_of(names: Sequence[str], plugin: str) -> str:
    """The one that most of a plugin's names have."""
    counts = Counter(name.partition(".")[0] for name in names if name.find(".") > 0)
    return plugin if plugin in counts or not counts else counts.most_common(1)[0][0]


def check_name(witness: Witness, name: str, namespace: str) -> None:
    witness.checked(NAMES)
    if namespace and not name.startswith(f"{namespace}."):
        witness.fault(
            NAMES, f"A vendor's names start with its namespace. Call it {namespace}.{name.rpartition('.')[2]}."
        )
    elif not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name, re.ASCII):
        witness.fault(NAMES, "A name has only letters, digits, '_' and '-', with dots between its parts.")


def exercise_fault(exercise: object) -> str:
    if not isinstance(exercise, Exercise):
        return "It is not an Exercise."
    try:
        exercises.check_exercise(exercise)
    except BadRequest as error:
        return str(error)
    if not _RATES_HZ[0] <= exercise.sample_rate_hz <= _RATES_HZ[1]:
        return "Its sampling rate must be from {} to {}.".format(*_RATES_HZ)
    if exercise.angles[0] in HAND_ANGLES and not exercise.needs_hands:
        return f"It counts by {exercise.angles[0]}, which is measured from the fingers. Set needs_hands."
    return ""


def check_exercise(witness: Witness, exercise: Exercise) -> None:
    witness.checked(DEFINITION)
    if fault := exercise_fault(exercise):
        witness.fault(DEFINITION, fault)
        return
    if not exercise.filming:
        witness.fault(DEFINITION, "It does not say how to film it, which the report tells whoever must film again.")
    witness.checked(COUNTING)
    take = Take(exercise.SerializeToString(), DEPTH, exercise.sample_rate_hz, exercise.needs_hands)
    if (counted := recorded(take)[0].repetition_count) != take.repetitions:
        witness.fault(
            COUNTING,
            f"Of {take.repetitions} simulated repetitions of {exercise.angles[0]}, {counted} were counted. "
            "Check its first angle, its direction and its least excursion.",
        )


def check_trainable(witness: Witness, trainable: Any) -> None:
    witness.checked(DEFINITION)
    if getattr(trainable, "task", None) not in _TASKS or not isinstance(getattr(trainable, "family", None), str):
        witness.fault(DEFINITION, f"It needs a `family`, and a `task` from {', '.join(_TASKS)}.")
    _has_methods(witness, trainable, "trainer", "open")


def check_backend(witness: Witness, backend: Any) -> None:
    """`prepare` is never called, since it may download and install."""
    joints = witness.call(DEFINITION, "a look at its joints", lambda: tuple(backend.joints))
    if strange := [joint for joint in joints if joint not in VOCABULARY]:
        witness.fault(DEFINITION, f"It names the joint {strange[0]!r}, which is not in rehabscope.joints.VOCABULARY.")
    if not joints or len(set(joints)) < len(joints):
        witness.fault(DEFINITION, "It must name its joints, each once.")
    if not _has_methods(witness, backend, "prepare", "estimate"):
        return
    frames, given = _frames(), "a simulated video that ends on a black frame"

    def estimate() -> list[list[Sighting]] | NotSetUp:
        try:
            return [list(people) for people in backend.estimate((time_s, each.copy()) for time_s, each in frames)]
        except NotSetUp as error:
            return error

    if isinstance(seen := witness.call(SIGHTINGS, given, estimate), NotSetUp):
        witness.untried(SIGHTINGS, f"It was not run. {seen}")
        return
    if faults := list(_sighting_faults(seen, len(frames), len(joints))):
        for fault in faults:
            witness.fault(SIGHTINGS, fault, given)
        return
    if not link(Capture(), joints, np.array([time_s for time_s, _ in frames]), seen):
        witness.untried(SIGHTINGS, "It found nobody who could be followed in a video of a drawn figure.")
    again = witness.call(DETERMINISM, given, estimate)
    if isinstance(again, NotSetUp) or any(_sighting_faults(again, len(frames), len(joints))) or not _alike(seen, again):
        witness.fault(DETERMINISM, "It finds other joints the second time. Keep nothing between calls.", given)


def _has_methods(witness: Witness, item: object, *names: str) -> bool:
    if lacking := [name for name in names if not callable(getattr(item, name, None))]:
        witness.fault(DEFINITION, f"It lacks the method `{lacking[0]}`.")
    return not lacking


def _frames() -> list[tuple[float, Any]]:
    from rehabscope_pose.video import open_video

    with tempfile.TemporaryDirectory() as folder:
        motion = simulate("shoulder_abduction", repetitions=1, period_s=1, rate_hz=3)
        with open_video(film(Path(folder) / "raise.mp4", motion, camera=Camera(width_px=640, height_px=480))) as video:
            frames = [(picture.time, picture.upright()) for picture in video.pictures()]
    return [*frames, (frames[-1][0] + 1 / 3, np.zeros_like(frames[-1][1]))]


def _sighting_faults(seen: Sequence[Sequence[Any]], frames: int, joints: int) -> Iterator[str]:
    if len(seen) != frames:
        yield f"It gave {len(seen)} lists for {frames} frames. Give one for each, empty where nobody is."
    for one in (sighting for people in seen for sighting in people):
        if not isinstance(one, Sighting):
            yield "It gave something that is not a Sighting."
            continue
        shapes = [getattr(values, "shape", None) for values in (one.pixels, one.confidence, one.positions)]
        if shapes != [(joints, 2), (joints,), None if one.positions is None else (joints, 3)]:
            yield f"For its {joints} joints it must give arrays of 2 pixels, 1 confidence and, if any, 3 metres each."
        elif not ((one.confidence >= 0) & (one.confidence <= 1)).all():
            yield "It gave a confidence outside 0 to 1."
        elif np.isfinite(one.pixels).any() and np.nanmax(abs(one.pixels)) <= 2:
            yield "Its points are shares of the picture. Give pixels."


def _alike(one: Sequence[Sequence[Sighting]], other: Sequence[Sequence[Sighting]]) -> bool:
    """To half a pixel, since sums on a GPU come in no fixed order."""
    return all(
        len(first) == len(second)
        and all(np.allclose(a.pixels, b.pixels, atol=0.5, equal_nan=True) for a, b in zip(first, second, strict=True))
        for first, second in zip(one, other, strict=True)
    )
