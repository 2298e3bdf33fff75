"""The one way from recordings to an assessment. It runs on local or remote services alike."""

from collections.abc import Callable, Sequence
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
    History,
    Progress,
)
from rehabscope_gateway.checks import as_named, check_options, check_recording, check_recording_count
from rehabscope_gateway.measuring import Measuring
from rehabscope_gateway.outputs import check_unreviewed, numbered, write_outputs

FORMAT_VERSION = 1
type Keep = Callable[[Visit, Sequence[Input]], History | None]
"""Stores a visit, and returns its patient's history for the report."""


class Pipeline(Assessor):
    def __init__(self, pose: Pose, signal: Signal, scoring: Scoring, keep: Keep | None = None) -> None:
        self.pose, self.signal, self.scoring, self._keep = pose, signal, scoring, keep

    def catalogue(self) -> Catalogue:
        return self.scoring.describe()

    def assess_visit(
        self, inputs: Sequence[Input], options: AssessOptions, out: Path | None, on_progress: OnProgress = ignore
    ) -> Assessment:
        if out:
            check_unreviewed(out)
        with staged(out, [recording.path for recording in inputs]) if out else nullcontext() as folder:
            visit = self.visit(inputs, options, on_progress)
            history = self._keep(visit, inputs) if self._keep else None
            if folder:
                on_progress(Progress(stage="Writing the report", fraction=1))
                write_outputs(visit, options, folder, history)
                self.draw_overlays(inputs, visit, options, folder, on_progress)
        return visit.assessment

    def visit(self, inputs: Sequence[Input], options: AssessOptions, on_progress: OnProgress) -> Visit:
        catalogue = self.catalogue()
        inputs = [Input(recording.path, as_named(recording.options, catalogue)) for recording in inputs]
        exercises = _checked(inputs, options, catalogue)
        measuring = Measuring(self.pose, self.signal, self.scoring, catalogue, options)
        recordings, movements = zip(*measuring.visit(inputs, exercises, on_progress), strict=True)
        assessment = Assessment(
            format_version=FORMAT_VERSION,
            patient=options.patient,
            affected_side=options.affected_side,
            recordings=recordings,
            versions={"rehabscope": __version__, "kinematics": str(movements[0].version)},
        )
        on_progress(Progress(stage="Scoring", fraction=1))
        assessment.findings.extend(self.scoring.score(Visit(assessment, movements), options.models))
        return Visit(assessment, movements)

    def draw_overlays(
        self, inputs: Sequence[Input], visit: Visit, options: AssessOptions, folder: Path, on_progress: OnProgress
    ) -> None:
        for number, recording in enumerate(inputs, 1):
            if "overlay" in options.exports and not formats.is_keypoint_file(recording.path):
                on_progress(Progress(stage="Drawing the overlay"))
                kinematics, sets = visit.kinematics[number - 1], visit.assessment.recordings[number - 1].sets
                out = folder / numbered("overlay.mp4", number)
                with about_recording(number):
                    self.pose.render_overlay(recording.path, kinematics, sets, options.blur_faces, out)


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
