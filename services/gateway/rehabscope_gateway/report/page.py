"""Puts the page together."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from rehabscope.motion import Visit
from rehabscope.v1 import History
from rehabscope_gateway.report import (
    angle_curves,
    body_map,
    chart,
    findings,
    forms,
    measures,
    progress,
    still,
    summary,
    wording,
)

_TEMPLATES = Path(__file__).with_name("templates")


def render(visit: Visit, blur_faces: bool = False, history: History | None = None, notice: str = "") -> str:
    assessment = visit.assessment
    style = (_TEMPLATES / "report.css").read_text("utf-8")
    return _template().render(
        assessment=assessment,
        recordings=list(zip(assessment.recordings, visit.kinematics, strict=True)),
        simulated=[recording.capture.simulated for recording in assessment.recordings],
        blur_faces=blur_faces,
        history=history,
        notice=notice,
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )


def prepare() -> None:
    """Compile the templates ahead of the first report, which otherwise spends most of its time on that."""
    environment = _template().environment
    for name in environment.list_templates(["html"]):
        environment.get_template(name)


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # folding constants costs more than one page gains from it
    )
    environment.globals.update(
        angle_curves=angle_curves,
        body_map=body_map,
        chart=chart,
        findings=findings,
        forms=forms,
        measures=measures,
        progress=progress,
        still=still,
        summary=summary,
        wording=wording,
    )
    return environment.get_template("report.html")
