"""What each service does. The pipeline is written against these, and runs on local or remote ones alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from rehabscope.motion import Kinematics, Track, Visit
from rehabscope.v1 import Catalogue, Finding, Keypoints, LiveFrame, MeasureOptions, Progress, Set, TrackOptions

type OnProgress = Callable[[Progress], None]
"""Called as work goes on. An exception from it stops the work."""


def ignore(progress: Progress) -> None:
    """An `OnProgress` for callers who do not watch."""


def share_of(on_progress: OnProgress, number: int, count: int) -> OnProgress:
    """Reports the progress of one of `count` equal jobs, counted from 1, as that of them all."""

    def report(progress: Progress) -> None:
        fraction = (number - 1 + progress.fraction) / count if progress.HasField("fraction") else None
        on_progress(Progress(stage=progress.stage, fraction=fraction))

    return report


class Pose(Protocol):
    def track(self, recording: Path, options: TrackOptions, on_progress: OnProgress = ignore) -> list[Track]:
        """Everybody in a video or keypoint file. There is at least one."""

    def follow(self, frames: Iterable[LiveFrame], hands: bool) -> Iterator[Keypoints]:
        """Answer each picture of a live recording before the next is asked for."""

    def render_overlay(
        self, video: Path, kinematics: Kinematics, sets: Sequence[Set], blur_faces: bool, out: Path
    ) -> None:
        """Write the video with the skeleton, angles and count drawn on it."""


class Signal(Protocol):
    def measure(self, tracks: Sequence[Track], options: MeasureOptions) -> Kinematics:
        """Pick the patient, and measure their angles."""

    def segment(self, kinematics: Kinematics, spans: Sequence[Set]) -> list[Set]:
        """Fill in the repetitions of each labelled span."""


class Scoring(Protocol):
    def describe(self) -> Catalogue:
        """The models and exercises on offer."""

    def recognise(self, kinematics: Kinematics) -> list[Set]:
        """The spans of exercise. One without an exercise is a repeated movement that is not known."""

    def score(self, visit: Visit, models: Sequence[str]) -> list[Finding]:
        """Run the named models or families; with none, the defaults that apply."""
