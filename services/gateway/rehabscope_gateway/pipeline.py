"""The one way from recordings to an assessment. It runs on local or remote services alike."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from rehabscope import __version__, formats
from rehabscope.assessor import Assessor, Input, about_recording
from rehabscope.errors import BadRequest
from rehabscope.files import check_input, staged
from rehabscope.findings import choose_models
from rehabscope.motion import Kinematics, Visit
from rehabscope.services import OnProgress, Pose, Scoring, Signal, ignore, share_of
from rehabscope.v1 import (
    Assessment,
    AssessOptions,
    Catalogue,
    Exercise,
    MeasureOptions,
    Progress,
    Recording,
    Set,
    TrackOptions,
)
from rehabscope_gateway.checks import as_named, check_options, check_recording, check_recording_count
from rehabscope_gateway.outputs import check_unreviewed, numbered, write_outputs

FORMAT_VERSION = 1


class Pipeline(Assessor):
    def __init__(self, pose: Pose, signal: Signal, scoring: Scoring) -> None:
        self._pose, self._signal, self._scoring = pose, signal, scoring

    def catalogue(self) -> Catalogue:
        return self._scoring.describe()

    def assess_visit(
        self, inputs: Sequence[Input], options: AssessOptions, out: Path | None, on_progress: OnProgress = ignore
    ) -> Assessment:
        catalogue = self.catalogue()
        inputs = [Input(recording.path, as_named(recording.options, catalogue)) for recording in inputs]
        exercises = _checked(inputs, options, catalogue)
        if out:
            check_unreviewed(out)
        with staged(out, [recording.path for recording in inputs]) if out else nullcontext() as folder:
            assessment = Assessment(
                format_version=FORMAT_VERSION, patient=options.patient, affected_side=options.affected_side
            )
            movements = self._measure(inputs, exercises, options, catalogue, on_progress)
            for number, each in enumerate(zip(inputs, exercises, movements, strict=True), 1):
                with about_recording(number):
                    assessment.recordings.append(self._segment(*each))
            assessment.versions.update(rehabscope=__version__, kinematics=str(movements[0].version))
            visit = Visit(assessment, tuple(movements))
            on_progress(Progress(stage="Scoring", fraction=1))
            assessment.findings.extend(self._scoring.score(visit, options.models))
            if folder:
                on_progress(Progress(stage="Writing the report", fraction=1))
                write_outputs(visit, options, folder)
                if "overlay" in options.exports:
                    self._draw_overlays(inputs, visit, options.blur_faces, folder, on_progress)
        return assessment

    def _measure(
        self,
        inputs: Sequence[Input],
        exercises: Sequence[Exercise],
        options: AssessOptions,
        catalogue: Catalogue,
        on_progress: OnProgress,
    ) -> list[Kinematics]:
        """An examination's clips are short, and a weak arm may never show its length in one. So they share bones."""
        movements, examined = [], {}
        for place, (recording, exercise) in enumerate(zip(inputs, exercises, strict=True)):
            report, given = share_of(on_progress, place + 1, len(inputs)), recording.options
            with about_recording(place + 1):
                tracks = self._pose.track(
                    recording.path, _track_options(recording, exercise, options, catalogue), report
                )
                report(Progress(stage="Measuring the angles", fraction=1))
                whom = MeasureOptions(person=given.person, mirrored=given.mirrored)
                movements.append(self._signal.measure(tracks, whom))
            if exercise.examination and not exercise.needs_hands and movements[place].bone_lengths_m:
                examined[place] = tracks, whom
        if len(examined) > 1:
            each = np.array([movements[place].bone_lengths_m for place in examined])
            pooled = np.median(each / each.mean(axis=1, keepdims=True), axis=0) * each.mean()
            for place, (tracks, whom) in examined.items():
                whom.bone_lengths_m.extend(pooled.tolist())
                movements[place] = self._signal.measure(tracks, whom)
        return movements

    def _segment(self, recording: Input, exercise: Exercise, kinematics: Kinematics) -> Recording:
        given = recording.options
        side = "both" if exercise.two_sided else given.side
        span = Set(exercise=exercise, side=side, start_s=kinematics.times[0], end_s=kinematics.times[-1])
        sets = self._signal.segment(kinematics, [span])
        return Recording(
            name=given.name,
            exercise=exercise.id,
            repetition_count=sets[0].repetition_count,
            recorded_at=given.recorded_at if given.HasField("recorded_at") else None,
            conditions=given.conditions,
            capture=kinematics.body.capture,
            person=kinematics.person,
            people=kinematics.people,
            mirrored=kinematics.mirrored,
            sample_rate_hz=kinematics.rate_hz,
            sets=sets,
        )

    def _draw_overlays(
        self, inputs: Sequence[Input], visit: Visit, blur_faces: bool, folder: Path, on_progress: OnProgress
    ) -> None:
        for number, recording in enumerate(inputs, 1):
            if not formats.is_keypoint_file(recording.path):
                on_progress(Progress(stage="Drawing the overlay"))
                kinematics, sets = visit.kinematics[number - 1], visit.assessment.recordings[number - 1].sets
                out = folder / numbered("overlay.mp4", number)
                with about_recording(number):
                    self._pose.render_overlay(recording.path, kinematics, sets, blur_faces, out)


def _checked(inputs: Sequence[Input], options: AssessOptions, catalogue: Catalogue) -> list[Exercise]:
    """Each recording's exercise. Whatever can be refused without decoding is refused here, before any work."""
    check_options(options, catalogue)
    check_recording_count(len(inputs))
    exercises = []
    for number, recording in enumerate(inputs, 1):
        with about_recording(number):
            check_input(recording.path)
            exercises.append(check_recording(recording.options, catalogue))
    if "overlay" in options.exports and all(formats.is_keypoint_file(recording.path) for recording in inputs):
        raise BadRequest("An overlay is drawn on a video, and keypoint files have none. Leave out --export overlay.")
    return exercises


def _track_options(recording: Input, exercise: Exercise, options: AssessOptions, catalogue: Catalogue) -> TrackOptions:
    needs = [model.needs for model in choose_models(catalogue.models, options.models)]
    rates = [need.sample_rate_hz for need in needs if not need.exercises or exercise.id in need.exercises]
    return TrackOptions(
        sample_rate_hz=0 if options.every_frame else max([exercise.sample_rate_hz, *rates]),
        hands=exercise.needs_hands,
        backend=options.backend,
        hints=recording.options.hints,
    )
