"""From a recording to a `Performance`, through the very pipeline that serves.

The pipeline runs with a cache in front of pose, and with a scorer that only keeps what it is handed.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rehabscope import formats
from rehabscope.assessor import Input
from rehabscope.motion import Kinematics, Track, Visit
from rehabscope.plugin import Performance
from rehabscope.services import OnProgress, ignore
from rehabscope.v1 import AssessOptions, Catalogue, Finding, Keypoints, LiveFrame, RecordingOptions, Set, TrackOptions
from rehabscope_gateway.pipeline import Pipeline
from rehabscope_lab.cache import TrackCache
from rehabscope_lab.listing import ANY_EXERCISE, Entry
from rehabscope_local import Suite


@dataclass(frozen=True)
class Change:
    """What is done to a recording on its way to signal."""

    name: str = ""
    refilm: Callable[[Path, Path, float], None] | None = None  # (video, new video, frames a second), before pose
    retrack: Callable[[Track], Track] | None = None  # after pose
    options: RecordingOptions | None = None  # in place of the entry's


class Measurer:
    def __init__(self, suite: Suite, cache: TrackCache) -> None:
        self.suite, self.cache = suite, cache
        # Without models, so that what is installed today cannot change what the next model is trained on.
        self.catalogue = Catalogue(exercises=[*suite.catalogue().exercises, ANY_EXERCISE])

    def perform(self, entry: Entry, change: Change | None = None, on_progress: OnProgress = ignore) -> Performance:
        change = change or Change()
        keeper = _Keeper(self.catalogue)
        pipeline = Pipeline(_CachedPose(self, entry, change), self.suite.signal, keeper)
        pipeline.assess_visit([Input(entry.path, change.options or entry.options)], AssessOptions(), None, on_progress)
        (visit,) = keeper.visits
        recording = visit.assessment.recordings[0]
        recording.ClearField("name")  # a file's name may hold the label or the diagnosis
        return Performance(1, 1, recording, recording.sets[0], visit.kinematics[0])


@dataclass
class _CachedPose:
    measurer: Measurer
    entry: Entry
    change: Change

    def track(self, recording: Path, options: TrackOptions, on_progress: OnProgress = ignore) -> list[Track]:
        def make() -> list[Track]:
            if formats.is_keypoint_file(recording):  # as the pose service does, without loading its networks' runtime
                return formats.read_keypoints(recording, options.hints)
            with tempfile.TemporaryDirectory(prefix="rehabscope-") as scratch:
                video = recording
                if self.change.refilm:
                    video = Path(scratch) / "copy.mp4"
                    self.change.refilm(recording, video, options.sample_rate_hz)
                found = self.measurer.suite.pose.track(video, options, on_progress)
            return [replace(track, stills=()) for track in found]  # no face is kept

        if self.entry.read:
            tracks = self.entry.read(recording)
        else:
            tracks = self.measurer.cache.tracks(
                recording, options, self.change.name if self.change.refilm else "", make
            )
        return list(map(self.change.retrack, tracks)) if self.change.retrack else tracks

    def follow(self, frames: Iterable[LiveFrame], hands: bool) -> Iterator[Keypoints]:
        return self.measurer.suite.pose.follow(frames, hands)

    def render_overlay(
        self, video: Path, kinematics: Kinematics, sets: Sequence[Set], blur_faces: bool, out: Path
    ) -> None:
        self.measurer.suite.pose.render_overlay(video, kinematics, sets, blur_faces, out)


@dataclass
class _Keeper:
    catalogue: Catalogue
    visits: list[Visit] = field(default_factory=list)

    def describe(self) -> Catalogue:
        return self.catalogue

    def recognise(self, kinematics: Kinematics) -> list[Set]:
        return []

    def score(self, visit: Visit, models: Sequence[str]) -> list[Finding]:
        self.visits.append(visit)
        return []
