"""`rehabscope pose`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rehabscope.errors import BadRequest
from rehabscope_cli import options as shared

_SUFFIXES = (".csv", ".trc", ".c3d", ".mot", ".mp4")
_BODY_RATE_HZ, _HAND_RATE_HZ = 15, 30


def pose(
    recording: Annotated[Path, Argument(metavar="INPUT", readable=False, help="A video or a keypoint file.")],
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help=".csv: everybody's keypoints. .trc, .c3d: the patient's joints. .mot: angles. .mp4: an overlay.",
        ),
    ],
    every_frame: shared.EveryFrame = False,
    hands: Annotated[bool, Option("--hands", help="Find the finger joints too.")] = False,
    mirrored: shared.Mirrored = False,
    person: shared.Person = 0,
    blur_faces: shared.BlurFaces = False,
    backend: shared.Backend = "",
    device: shared.Device = "cpu",
    frame_rate: shared.FrameRate = "",
    picture_size: shared.PictureSize = "",
    layout: shared.Layout = "",
) -> None:
    """Find the joints in a recording, and write them."""
    from rehabscope import formats
    from rehabscope.assessor import about_recording, text_of
    from rehabscope.files import staged
    from rehabscope.v1 import MeasureOptions, TrackOptions
    from rehabscope_cli import terminal
    from rehabscope_local import Suite

    if (suffix := out.suffix.lower()) not in _SUFFIXES:
        raise BadRequest(f"The ending of --out picks the format. Use one of: {', '.join(_SUFFIXES)}.")
    if suffix == ".csv" and (person or mirrored):
        raise BadRequest("The CSV holds everybody, as filmed. Give --person and --mirrored when you assess it.")
    options = TrackOptions(
        sample_rate_hz=0 if every_frame else _HAND_RATE_HZ if hands else _BODY_RATE_HZ,
        hands=hands,
        backend=text_of(backend),
        hints=shared.hints(frame_rate, picture_size, text_of(layout)),
    )
    suite = Suite(device)
    service = suite.pose
    with staged(out.parent, [recording]) as folder, shared.naming([recording]), about_recording(1):
        with terminal.progress_bar() as on_progress:
            tracks = service.track(recording, options, on_progress)
        if suffix == ".csv":
            formats.write_tracks(folder / out.name, tracks)
            return
        kinematics = suite.signal.measure(tracks, MeasureOptions(person=person, mirrored=mirrored))
        if suffix == ".mp4":
            service.render_overlay(recording, kinematics, [], blur_faces, folder / out.name)
        else:
            (formats.write_angles if suffix == ".mot" else formats.write_markers)(folder / out.name, kinematics)
