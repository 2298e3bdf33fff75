"""`rehabscope live`."""

import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rehabscope.errors import UnreadableInput
from rehabscope_cli import options as shared

if TYPE_CHECKING:
    from cv2.typing import MatLike as Pixels

    from rehabscope.v1 import LiveFrame

_LONGEST_PX = 960  # a person who fills half of this is still larger than the network's crop


def live(
    source: Annotated[str, Argument(metavar="CAMERA|FILE", help="A webcam's number, such as 0, or a video to play.")],
    exercise: Annotated[str, Option(metavar="ID", help="The exercise: see `rehabscope exercises`.")],
    side: Annotated[str, Option(metavar="both|left|right|alternating", help="The side that is exercised.")] = "",
    patient: Annotated[str, Option(metavar="REF", help="Your own reference for the patient.")] = "",
    mirrored: shared.Mirrored = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to write. By default, a new folder here.")] = None,
    server: shared.Server = "",
) -> None:
    """Count and cue an exercise as it is done, through a gateway. Ctrl-C ends the set, and the report follows."""
    from rehabscope.assessor import text_of
    from rehabscope.client import Client, completed
    from rehabscope.files import staged
    from rehabscope.rpc.server import stop_requests
    from rehabscope.settings import ADDRESSES
    from rehabscope.v1 import AssessOptions, Record, RecordingOptions
    from rehabscope.v1.gateway_pb2 import LiveStart
    from rehabscope_cli import terminal

    recording = RecordingOptions(exercise=text_of(exercise), side=text_of(side).lower(), mirrored=mirrored)
    start, record = LiveStart(options=AssessOptions(patient=text_of(patient)), recording=recording), Record()
    out = out or shared.unused("live-assessment")
    with (
        Client(server or ADDRESSES["gateway"]) as client,
        staged(out) as folder,
        _joined(source, stop_requests()) as frames,
    ):
        for response in client.live(start, frames):
            record = response.record
            if response.update.cue:
                print(terminal.printable(f"{response.update.repetition.number}  {response.update.cue}"), flush=True)
        client.download_all(completed(record), folder)
    terminal.show_assessment(record.assessment, out)


@contextmanager
def _joined(source: str, stop: threading.Event) -> Iterator[Iterator[LiveFrame]]:
    """gRPC takes the frames in a thread of its own, and the process aborts if it ends while that one decodes."""
    frames, decoding = frames_of(source, stop), threading.Lock()

    def take() -> LiveFrame | None:
        with decoding:
            return None if stop.is_set() else next(frames, None)

    try:
        yield iter(take, None)
    finally:
        stop.set()
        with decoding:
            frames.close()


def frames_of(source: str, stop: threading.Event) -> Generator[LiveFrame]:
    """Each at its own time, as a JPEG."""
    import cv2

    from rehabscope.v1 import LiveFrame

    began = None
    for time_s, picture in _from_camera(int(source)) if source.isdecimal() else _from_file(Path(source)):
        jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
        began = began or time.monotonic() - time_s
        if stop.wait(began + time_s - time.monotonic()):
            return
        yield LiveFrame(time_s=time_s, jpeg=jpeg)


def _from_file(path: Path) -> Iterator[tuple[float, Pixels]]:
    from rehabscope.files import check_input
    from rehabscope_pose.video import open_video

    check_input(path)
    with open_video(path, 30) as video:
        yield from ((picture.time, picture.upright(_LONGEST_PX)[..., ::-1]) for picture in video.pictures())


def _from_camera(number: int) -> Iterator[tuple[float, Pixels]]:
    import cv2

    camera, began = cv2.VideoCapture(number), time.monotonic()
    try:
        if not camera.isOpened():
            raise UnreadableInput(f"Camera {number} cannot be opened. Check that it is there, and not in use.")
        while (taken := camera.read())[0]:
            yield time.monotonic() - began, taken[1]
    finally:
        camera.release()
