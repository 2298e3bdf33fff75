"""The one way from recordings to an assessment. It runs on local or remote services alike."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from rehabscope import __version__, formats
from rehabscope.assessor import Assessor, Input, about_recording
from rehabscope.errors import BadRequest
from rehabscope.files import check_input, staged
from rehabscope.motion import Visit
from rehabscope.services import OnProgress, Pose, Scoring, Signal, ignore
from rehabscope.v1 import (
    Assessment,
    AssessOptions,
    Catalogue,
    Exercise,
    Progress,
)
from rehabscope_gateway.checks import as_named, check_options, check_recording, check_recording_count
from rehabscope_gateway.measuring import Measuring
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
            measuring = Measuring(self._pose, self._signal, self._scoring, catalogue, options)
            recordings, movements = zip(*measuring.visit(inputs, exercises, on_progress), strict=True)
            assessment.recordings.extend(recordings)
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


def _checked(inputs: Sequence[Input], options: AssessOptions, catalogue: Catalogue) -> list[Exercise | None]:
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
