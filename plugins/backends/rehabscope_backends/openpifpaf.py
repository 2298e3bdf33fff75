"""The `openpifpaf` back end. OpenPifPaf is under the AGPL: it is only ever run as a program, never imported.

Its command reads picture files, so frames go to it in batches through a private temporary folder.
"""

import json
import tempfile
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rehabscope.errors import NotSetUp
from rehabscope.joints import COCO_17
from rehabscope.linking import Sighting
from rehabscope.motion import Floats
from rehabscope_backends.child import PATIENCE_S, Child
from rehabscope_backends.environment import Environment

ENVIRONMENT = Environment(
    package="openpifpaf",
    version="0.13.11",
    oldest="0.13.11",
    why_no_later="only the command line of 0.13.11 is supported",
    # It pins torchvision 0.14.1, which has no build for Python 3.11 or later. The newest torch refuses its C++17.
    dependencies=(
        *("torch==2.10.0", "torchvision==0.25.0", "numpy~=2.2"),
        *("importlib-metadata", "pysparkling", "python-json-logger", "setuptools>=70.1,<80"),
    ),
)
_PREDICT = ("-m", "openpifpaf.predict")
_LONG_EDGE_PX = 641  # at which OpenPifPaf evaluates its own checkpoints on COCO
# A checkpoint is a whole pickled network, which torch loads only when told to.
_ALLOW_PICKLE = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}


@dataclass(frozen=True)
class OpenPifPaf:
    name: str = ENVIRONMENT.package
    joints: tuple[str, ...] = COCO_17
    patience_s: float = PATIENCE_S
    batch_frames: int = 300  # at most 370 MB on disk; each batch pays for starting torch again

    def prepare(self) -> Path:
        with ENVIRONMENT.preparing() as python, Child(self.name, python, [*_PREDICT, "--version"]) as child:
            child.finish()  # shows that the compiled decoder loads
        return ENVIRONMENT.folder

    def estimate(self, frames: Iterable[tuple[float, NDArray[np.uint8]]]) -> Generator[list[Sighting]]:
        python = ENVIRONMENT.python()
        # Given no checkpoint, a model's name or a URL, OpenPifPaf downloads one. An absolute path is none of those.
        if not (checkpoint := ENVIRONMENT.chosen("checkpoint")):
            raise NotSetUp(
                "The openpifpaf back end has no checkpoint, and never downloads one. "
                f"Set {ENVIRONMENT.variable('checkpoint')} to a COCO keypoint checkpoint, such as shufflenetv2k16."
            )
        pictures = (picture for _, picture in frames)
        for first in pictures:
            yield from self._predict(python, checkpoint, chain([first], islice(pictures, self.batch_frames - 1)))

    def _predict(self, python: Path, checkpoint: Path, pictures: Iterable[NDArray[np.uint8]]) -> list[list[Sighting]]:
        with tempfile.TemporaryDirectory(prefix="rehabscope-frames-") as scratch:
            folder = Path(scratch)
            scales = {f"{n}.ppm": _save(picture, folder / f"{n}.ppm") for n, picture in enumerate(pictures)}
            arguments = [*_PREDICT, *scales, f"--checkpoint={checkpoint}", "--loader-workers=0", "--json-output"]
            with Child(
                self.name, python, arguments, folder=folder, variables=_ALLOW_PICKLE, patience_s=self.patience_s
            ) as child:
                child.finish()  # it logs a line for each picture
            return [_read(folder / f"{name}.predictions.json", scale) for name, scale in scales.items()]


def _save(picture: NDArray[np.uint8], path: Path) -> Floats:
    """Write the picture no larger than the network needs, and return its pixels' size in the original's, x then y."""
    import cv2

    size = np.array(picture.shape[1::-1])
    width, height = np.ceil(size * min(_LONG_EDGE_PX, size.max()) / size.max()).astype(int)
    smaller = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    try:
        path.write_bytes(f"P6 {width} {height} 255\n".encode() + smaller.tobytes())
    except OSError as error:
        raise NotSetUp(
            f"Frames for the openpifpaf back end could not be written ({error.strerror}). "
            "Set TMPDIR to a folder with 400 MB free."
        ) from None
    return np.asarray(size / (width, height), float)


def _read(predictions: Path, scale: Floats) -> list[Sighting]:
    people = [np.reshape(found.get("keypoints", []), (-1, 3)) for found in json.loads(predictions.read_bytes())]
    if any(len(points) != len(COCO_17) for points in people):
        raise NotSetUp(
            "The OpenPifPaf checkpoint does not give COCO's 17 body points. "
            f"Set {ENVIRONMENT.variable('checkpoint')} to one that does, such as shufflenetv2k16."
        )
    return [_sighting(points, scale) for points in people]


def _sighting(points: Floats, scale: Floats) -> Sighting:
    """A joint that was not found still has coordinates, with confidence 0."""
    pixels = (points[:, :2] + 0.5) * scale  # it counts from the first pixel's centre, and we from its corner
    pixels[points[:, 2] <= 0] = np.nan
    return Sighting(pixels.astype(np.float32), points[:, 2].clip(0, 1).astype(np.float32))
