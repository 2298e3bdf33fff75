"""The pose service: from a recording to tracks."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from rehabscope import formats, limits
from rehabscope.cores import allowed_cores
from rehabscope.errors import BadRequest, NothingToMeasure
from rehabscope.files import check_input
from rehabscope.linking import link
from rehabscope.motion import Kinematics, Track
from rehabscope.plugin import BUILT_IN_BACKEND, Plugins, PoseBackend
from rehabscope.services import OnProgress, ignore
from rehabscope.settings import cache_dir
from rehabscope.v1 import Keypoints, LiveFrame, Progress, Set, TrackOptions
from rehabscope_pose.following import follow
from rehabscope_pose.live import keypoints_of, picture_of
from rehabscope_pose.networks import runtime, store
from rehabscope_pose.observation import Observer
from rehabscope_pose.overlay import render_overlay
from rehabscope_pose.people import People
from rehabscope_pose.picture import Picture, Pixels
from rehabscope_pose.scenes import Scenes, thumbnail
from rehabscope_pose.video import Video, open_video

BUILT_IN = BUILT_IN_BACKEND
_PROGRESS_EVERY_S = 0.5  # of video


class PoseService:
    def __init__(self, plugins: Plugins, device: str = "cpu") -> None:
        runtime.check_device(device)
        cv2.setNumThreads(1)  # frames already run side by side
        self._plugins, self._device = plugins, device
        self._workers = allowed_cores() if device == "cpu" else 2 * runtime.GPU_BATCH
        self._pool = ThreadPoolExecutor(self._workers, "pose")
        self._loading = threading.Lock()
        self.on_frame: Callable[[], None] = lambda: None  # for a server to count them

    @cached_property
    def _observer(self) -> Observer:
        return Observer(store.prepare(cache_dir()), self._device)

    def load(self, hands: bool = True) -> None:
        """Have the networks ready, fetching them first if need be."""
        with self._loading:
            if self._observer and hands:
                self._observer.load_hands()

    def backend(self, name: str) -> PoseBackend:
        offered: dict[str, PoseBackend] = {b.name: b for _, b in self._plugins.offers("rehabscope_pose_backends")}
        if name not in offered:
            known = ", ".join([BUILT_IN, *offered])
            broken = " `rehabscope plugin check NAME` shows why a plugin is left out." * bool(self._plugins.broken)
            raise BadRequest(f"There is no pose back end {name!r}. Use one of: {known}.{broken}")
        return offered[name]

    def track(self, recording: Path, options: TrackOptions, on_progress: OnProgress = ignore) -> list[Track]:
        check_input(recording)
        if not 0 <= options.sample_rate_hz <= limits.FRAMES:
            raise BadRequest("The sampling rate must be a positive number, or 0 for every frame.")
        if formats.is_keypoint_file(recording):
            tracks = formats.read_keypoints(recording, options.hints)
        else:
            with open_video(recording, options.sample_rate_hz) as video:
                tracks = self._track_video(video, options, on_progress)
        if not tracks:
            raise NothingToMeasure(
                "Nobody was found in the recording. Film the patient in good light, with head and shoulders in view."
            )
        return tracks

    def follow(self, frames: Iterable[LiveFrame], hands: bool) -> Iterator[Keypoints]:
        self.load(hands)
        return keypoints_of(follow(self._observer, map(picture_of, frames), hands, self._pool, 0), hands)

    def render_overlay(
        self, video: Path, kinematics: Kinematics, sets: Sequence[Set], blur_faces: bool, out: Path
    ) -> None:
        with open_video(video) as opened:
            render_overlay(opened, kinematics, sets, blur_faces, out)

    def _track_video(self, video: Video, options: TrackOptions, on_progress: OnProgress) -> list[Track]:
        scenes, times = Scenes(video.duration_s), list[float]()
        capture = video.capture
        capture.source = options.backend or BUILT_IN
        pictures = _reporting(video, on_progress, self.on_frame)
        if capture.source == BUILT_IN:
            self.load(options.hands)
            people, ahead = People(), self._workers + 1  # frames further ahead are often read again, with a new crop
            for picture, seen in follow(self._observer, pictures, options.hands, self._pool, ahead):
                scenes.see(picture, seen.thumbnail, bool(seen.bodies or seen.hands))
                times.append(picture.time)
                people.add(picture.time, len(scenes.cuts_s), seen)
            capture.cuts_s.extend(scenes.cuts_s)
            tracks = people.tracks(capture, np.array(times))
        else:
            backend = self.backend(options.backend)
            if options.hands and "left_hand_base" not in backend.joints:
                raise BadRequest(f"The back end {backend.name} does not find fingers. Leave out --backend.")

            def frames() -> Iterator[tuple[float, Pixels]]:
                for picture in pictures:
                    scenes.see(picture, thumbnail(picture), somebody=True)
                    times.append(picture.time)
                    yield picture.time, picture.upright()

            sightings = list(backend.estimate(frames()))
            capture.cuts_s.extend(scenes.cuts_s)
            tracks = link(capture, backend.joints, np.array(times), sightings)
        return [
            replace(t, stills=tuple(s for s in scenes.stills if t.confidence[times.index(s.time_s)].any()))
            for t in tracks
        ]


def _reporting(video: Video, on_progress: OnProgress, on_frame: Callable[[], None]) -> Iterator[Picture]:
    due = 0.0
    for picture in video.pictures():
        if picture.time >= due:
            due = picture.time + _PROGRESS_EVERY_S
            fraction = min(picture.time / video.duration_s, 1) if video.duration_s else None
            on_progress(Progress(stage="Finding the joints", fraction=fraction))
        on_frame()
        yield picture
