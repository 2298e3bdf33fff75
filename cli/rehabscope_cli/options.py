"""The options that several commands share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rehabscope.errors import RehabscopeError

if TYPE_CHECKING:
    from rehabscope.assessor import Assessor, Input
    from rehabscope.motion import Visit
    from rehabscope.v1 import History, KeypointHints

Backend = Annotated[str, Option(metavar="NAME", help="A pose back end in place of the built-in one.")]
BlurFaces = Annotated[bool, Option("--blur-faces", help="Blur all of each picture but the patient's body.")]
Device = Annotated[str, Option(metavar="cpu|cuda", envvar="REHABSCOPE_DEVICE", help="Where the networks run.")]
EveryFrame = Annotated[bool, Option("--every-frame", help="Measure every frame, and do not sample.")]
Exercise = Annotated[
    str, Option(metavar="ID", help="See `rehabscope exercises`. Without it, the exercise is recognised.")
]
FrameRate = Annotated[str, Option(metavar="HZ", help="For keypoint files without times.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Layout = Annotated[str, Option(metavar="NAME", help="For keypoint files: the order of the points.")]
Mirrored = Annotated[bool, Option("--mirrored", help="The recording is a mirror image, as from a selfie camera.")]
Person = Annotated[int, Option(min=0, max=9999, metavar="N", show_default=False, help="Which person is the patient.")]
PictureSize = Annotated[str, Option(metavar="WxH", help="For keypoint files: the picture that they came from.")]
Server = Annotated[str, Option(metavar="ADDRESS", envvar="REHABSCOPE_SERVER", help="Use the gateway at HOST:PORT.")]


def assessor(server: str, device: str = "cpu", keeping: bool = False) -> Assessor:
    """With `keeping`, a visit that has a patient reference is also stored on this machine, for `progress`."""
    if server:
        from rehabscope import Client

        return Client(server)
    from rehabscope_local import Suite

    return Suite(device, keep=_keep if keeping else None)


def _keep(visit: Visit, inputs: Sequence[Input]) -> History | None:
    if not visit.assessment.patient:
        return None
    from rehabscope_gateway.journal import keep

    return keep(visit, inputs)


def hints(frame_rate: str, picture_size: str, layout: str) -> KeypointHints:
    from rehabscope.formats.manifest import parse_hints

    return parse_hints(frame_rate, picture_size, layout)


@contextmanager
def naming(paths: Sequence[Path]) -> Iterator[None]:
    """Put the file's name before an error about it. The services leave names out, since they may be a patient's."""
    try:
        yield
    except RehabscopeError as error:
        if error.recording:
            raise type(error)(f"{paths[error.recording - 1]}: {error}") from error
        raise


def unused(name: str) -> Path:
    """A folder here that does not exist yet, so that one patient's report never replaces another's."""
    from itertools import count

    return next(path for n in count(1) if not (path := Path(name if n == 1 else f"{name}-{n}")).exists())
