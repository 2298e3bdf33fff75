"""`rehabscope demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from rehabscope_cli import options as shared


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where to write.")] = Path("rehabscope-demo"),
    server: shared.Server = "",
    device: shared.Device = "cpu",
) -> None:
    """Film a simulated patient whose right arm is weak, and assess the video."""
    from rehabscope.files import staged
    from rehabscope.testkit import Impairment, film, simulate
    from rehabscope.v1 import Progress
    from rehabscope_cli import terminal

    weakness = Impairment("right", range_scale=0.55, trunk_lean_deg=8, elbow_bend_deg=60, elbow_bend_from_deg=40)
    with terminal.progress_bar() as on_progress, staged(out) as folder:
        on_progress(Progress(stage="Filming a simulated patient"))
        video = film(folder / "simulated.mp4", simulate("shoulder_abduction", repetitions=4, impairment=weakness))
        assessment = shared.assessor(server, device).assess(
            video,
            exercise="shoulder_abduction",
            side="both",
            patient="Simulated patient",
            exports=["overlay"],
            out=folder,
            on_progress=on_progress,
        )
    terminal.show_assessment(assessment, out)
