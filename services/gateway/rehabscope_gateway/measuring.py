"""From a visit's recordings to their movement and their sets."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rehabscope import formats
from rehabscope.assessor import Input, about_recording
from rehabscope.errors import NothingToMeasure
from rehabscope.findings import choose_models
from rehabscope.motion import Kinematics, Track
from rehabscope.plugin import UNKNOWN
from rehabscope.services import OnProgress, Pose, Scoring, Signal, share_of
from rehabscope.v1 import (
    AssessOptions,
    CaptureProblem,
    Catalogue,
    Exercise,
    MeasureOptions,
    Progress,
    Recording,
    RecordingOptions,
    Set,
    TrackOptions,
)

_BODY, _HANDS = Exercise(sample_rate_hz=15), Exercise(sample_rate_hz=30, needs_hands=True)  # for an unlabelled video
_LONGEST_FOR_HANDS_S = 120.0  # a second pass for the fingers takes several times as long as the first


@dataclass(frozen=True, eq=False)
class _Measured:
    tracks: Sequence[Track]  # empty unless they are to be measured again
    kinematics: Kinematics
    spans: Sequence[Set]


@dataclass(frozen=True)
class Measuring:
    pose: Pose
    signal: Signal
    scoring: Scoring
    catalogue: Catalogue
    options: AssessOptions

    def visit(
        self, inputs: Sequence[Input], exercises: Sequence[Exercise | None], on_progress: OnProgress
    ) -> list[tuple[Recording, Kinematics]]:
        measured = []
        for number, (recording, exercise) in enumerate(zip(inputs, exercises, strict=True), 1):
            report = share_of(on_progress, number, len(inputs))
            with about_recording(number):
                measured.append(
                    self._measured(recording, exercise, report) if exercise else self._recognised(recording, report)
                )
        # An examination's clips are short, and a weak arm may never show its length in one. So they share bones.
        bones = np.array([each.kinematics.bone_lengths_m for each in measured if each.tracks])
        pooled = np.median(bones / bones.mean(axis=1, keepdims=True), axis=0) * bones.mean() if len(bones) > 1 else None
        results = []
        for number, (recording, each) in enumerate(zip(inputs, measured, strict=True), 1):
            with about_recording(number):
                again = each.tracks and pooled is not None
                kinematics = self.signal.measure(each.tracks, _whom(recording, pooled)) if again else each.kinematics
                results.append((described(recording.options, kinematics, each.spans, self.signal), kinematics))
        return results

    def _measured(self, recording: Input, exercise: Exercise, on_progress: OnProgress) -> _Measured:
        needs = [model.needs for model in choose_models(self.catalogue.models, self.options.models)]
        rates = [
            need.sample_rate_hz
            for need in needs
            if not (need.exercises and exercise.id) or exercise.id in need.exercises
        ]
        tracking = TrackOptions(
            sample_rate_hz=0 if self.options.every_frame else max([exercise.sample_rate_hz, *rates]),
            hands=exercise.needs_hands,
            backend=self.options.backend,
            hints=recording.options.hints,
        )
        tracks = self.pose.track(recording.path, tracking, on_progress)
        on_progress(Progress(stage="Measuring the angles", fraction=1))
        kinematics = self.signal.measure(tracks, _whom(recording))
        shares_bones = exercise.examination and kinematics.bone_lengths_m
        return _Measured(tracks if shares_bones else (), kinematics, [whole_span(kinematics, exercise)])

    def _recognised(self, recording: Input, on_progress: OnProgress) -> _Measured:
        """The body is looked at first, and the fingers only if it does nothing that is known."""
        can_look_again = not (formats.is_keypoint_file(recording.path) or self.options.backend)
        try:
            found = self._spanned(recording, _BODY, on_progress)
        except NothingToMeasure as nobody:
            with suppress(NothingToMeasure):  # it may be a close-up of a hand
                if can_look_again and _named(closer := self._spanned(recording, _HANDS, on_progress)):
                    return closer
            raise nobody from None
        if can_look_again and not found.spans and found.kinematics.times[-1] <= _LONGEST_FOR_HANDS_S:
            closer = self._spanned(recording, _HANDS, on_progress)
            return closer if _named(closer) else found
        return found

    def _spanned(self, recording: Input, look: Exercise, on_progress: OnProgress) -> _Measured:
        kinematics = self._measured(recording, look, on_progress).kinematics
        return _Measured((), kinematics, self.scoring.recognise(kinematics))


def whole_span(kinematics: Kinematics, exercise: Exercise) -> Set:
    return Set(exercise=exercise, start_s=kinematics.times[0], end_s=kinematics.times[-1])


def described(given: RecordingOptions, kinematics: Kinematics, spans: Sequence[Set], signal: Signal) -> Recording:
    """The recording with a set for each span that has an exercise, and a word on those that have none."""
    named = [span for span in spans if span.HasField("exercise")]
    for span in named:
        span.side = "both" if span.exercise.two_sided else given.side
    sets = signal.segment(kinematics, named) if named else []
    main = max(sets, key=lambda own: own.repetition_count, default=Set(exercise=Exercise(id=UNKNOWN)))
    recording = Recording(
        name=given.name,
        exercise=main.exercise.id,
        repetition_count=main.repetition_count,
        recorded_at=given.recorded_at if given.HasField("recorded_at") else None,
        conditions=given.conditions,
        capture=kinematics.body.capture,
        person=kinematics.person,
        people=kinematics.people,
        mirrored=kinematics.mirrored,
        sample_rate_hz=kinematics.rate_hz,
        sets=sets,
    )
    unknown = [f" from {span.start_s:.0f} s to {span.end_s:.0f} s" for span in spans if span not in named]
    for when in unknown if named else [""]:
        description = f"The movement{when} is not one that is recognised, so it was not assessed."
        advice = "If it is one of those that `rehabscope exercises` lists, assess it with --exercise."
        recording.capture.problems.append(
            CaptureProblem(code="unknown_exercise", description=description, advice=advice)
        )
    return recording


def _named(measured: _Measured) -> bool:
    return any(span.HasField("exercise") for span in measured.spans)


def _whom(recording: Input, bones: np.ndarray | None = None) -> MeasureOptions:
    given = recording.options
    return MeasureOptions(
        person=given.person,
        mirrored=given.mirrored,
        each_scene=not given.exercise,
        bone_lengths_m=() if bones is None else bones.tolist(),
    )
