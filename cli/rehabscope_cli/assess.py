"""`rehabscope assess`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rehabscope.errors import BadRequest
from rehabscope_cli import options as shared


def assess(
    inputs: Annotated[
        list[Path],
        Argument(
            metavar="INPUT...",
            readable=False,
            help="The videos or keypoint files of one visit; or one folder or manifest of many.",
        ),
    ],
    exercise: shared.Exercise = "",
    side: Annotated[str, Option(metavar="both|left|right|alternating", help="The side that was exercised.")] = "",
    affected: Annotated[str, Option(metavar="left|right|both", help="The side known to be affected.")] = "",
    mirrored: shared.Mirrored = False,
    person: shared.Person = 0,
    patient: Annotated[str, Option(metavar="REF", help="Your own reference for the patient.")] = "",
    recorded_at: Annotated[str, Option(metavar="TIME", help="When it was filmed, such as 2026-03-31 14:30.")] = "",
    load: Annotated[str, Option(metavar="TEXT", help="The weight or band that was used.")] = "",
    help_given: Annotated[str, Option(metavar="TEXT", help="The help that was given.")] = "",
    posture: Annotated[str, Option(metavar="sitting|standing|lying", help="The patient's posture.")] = "",
    model: Annotated[
        list[str] | None, Option(metavar="NAME", help="A model or family, in place of the defaults.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to write. By default, a new folder here.")] = None,
    export: Annotated[list[str] | None, Option(metavar="trc|mot|c3d|overlay", help="Another file to write.")] = None,
    blur_faces: shared.BlurFaces = False,
    as_json: shared.Json = False,
    server: shared.Server = "",
    every_frame: shared.EveryFrame = False,
    backend: shared.Backend = "",
    device: shared.Device = "cpu",
    frame_rate: shared.FrameRate = "",
    picture_size: shared.PictureSize = "",
    layout: shared.Layout = "",
) -> None:
    """Measure recordings of an exercise, and write the report."""
    from rehabscope.assessor import named, text_of, to_json
    from rehabscope.formats.dates import parse_time
    from rehabscope.v1 import AssessOptions, Conditions, RecordingOptions
    from rehabscope_cli import batch, terminal

    each = RecordingOptions(
        exercise=text_of(exercise),
        side=text_of(side).lower(),
        mirrored=mirrored,
        person=person,
        conditions=Conditions(load=text_of(load), help=text_of(help_given), posture=text_of(posture).lower()),
        hints=shared.hints(frame_rate, picture_size, text_of(layout)),
    )
    if recorded_at:
        each.recorded_at.FromDatetime(parse_time(recorded_at))
    options = AssessOptions(
        patient=text_of(patient),
        affected_side=text_of(affected).lower(),
        models=map(text_of, model or ()),
        exports=[text_of(kind).lower() for kind in export or ()],
        blur_faces=blur_faces,
        every_frame=every_frame,
        backend=text_of(backend),
    )
    assessor = shared.assessor(server, device, keeping=True)
    out = out or shared.unused(f"{inputs[0].absolute().stem[:100]}-assessment")
    if any(map(batch.is_batch, inputs)):
        if len(inputs) > 1:
            raise BadRequest("A folder or a manifest is assessed on its own. Give no other input beside it.")
        raise typer.Exit(0 if batch.run(assessor, inputs[0], each, options, out, as_json) else 1)
    with terminal.progress_bar() as on_progress, shared.naming(inputs):
        assessment = assessor.assess_visit([named(path, each) for path in inputs], options, out, on_progress)
    if as_json:
        print(to_json(assessment))
    else:
        terminal.show_assessment(assessment, out)
