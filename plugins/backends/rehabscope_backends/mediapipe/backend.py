"""The `mediapipe` back end: prepares a model bundle, and feeds frames to a worker through a pipe."""

import json
import tempfile
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rehabscope import weights
from rehabscope.joints import BLAZEPOSE
from rehabscope.linking import Sighting
from rehabscope_backends.child import PATIENCE_S, Child
from rehabscope_backends.environment import Environment

ENVIRONMENT = Environment(
    package="mediapipe",
    version="0.10.33",
    oldest="0.10.21",
    why_no_later="0.10.33 is the last version that does not report usage to Google",
    # Its own list, less the microphone library, and with an OpenCV that needs no desktop.
    dependencies=("absl-py~=2.3", "flatbuffers~=25.9", "matplotlib~=3.9", "numpy~=2.2", "opencv-python-headless"),
)
_PROGRAMS = Path(__file__).parent
_KEPT = [point for point, name in enumerate(BLAZEPOSE) if name]


@dataclass(frozen=True)
class MediaPipe:
    name: str = ENVIRONMENT.package
    joints: tuple[str, ...] = tuple(filter(None, BLAZEPOSE))
    patience_s: float = PATIENCE_S

    def prepare(self) -> Path:
        with ENVIRONMENT.preparing() as python:
            if not (bundle := _bundle()).exists():
                self._write_bundle(python, bundle)
        # A missing system library or a damaged bundle should show now, not when a patient is waiting.
        list(self.estimate([(0.0, np.zeros((64, 64, 3), np.uint8))]))
        return ENVIRONMENT.folder

    def estimate(self, frames: Iterable[tuple[float, NDArray[np.uint8]]]) -> Generator[list[Sighting]]:
        python, bundle = ENVIRONMENT.python(), _bundle()
        if not bundle.exists():
            raise ENVIRONMENT.unprepared()
        with Child(self.name, python, [_PROGRAMS / "worker.py", bundle], patience_s=self.patience_s) as worker:
            time_ms = -1
            for time_s, picture in frames:
                time_ms = max(round(time_s * 1000), time_ms + 1)  # it takes whole milliseconds that rise strictly
                height, width, _ = picture.shape
                answer = worker.ask(f"{time_ms} {height} {width}\n".encode(), np.ascontiguousarray(picture).data)
                yield [_sighting(np.array(points, np.float32)[_KEPT], width, height) for points in json.loads(answer)]

    def _write_bundle(self, python: Path, bundle: Path) -> None:
        networks = weights.fetch(("pose_detection", "pose_landmark_full"))
        with tempfile.TemporaryDirectory(dir=bundle.parent) as scratch:
            folder = Path(scratch)
            for name, content in networks.items():
                (folder / name).write_bytes(content)
            with Child(self.name, python, [_PROGRAMS / "bundler.py", *networks, bundle.name], folder=folder) as bundler:
                bundler.finish()
            (folder / bundle.name).replace(bundle)


def _bundle() -> Path:
    return ENVIRONMENT.chosen("bundle") or ENVIRONMENT.folder / "pose_landmarker_full.task"


def _sighting(points: NDArray[np.float32], width: int, height: int) -> Sighting:
    """`points` has the worker's columns. A joint counts only as far as it is both in the picture and not hidden."""
    return Sighting(points[:, :2] * np.array([width, height], np.float32), points[:, 2:4].min(axis=1), points[:, 4:])
