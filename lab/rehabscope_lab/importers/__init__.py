"""Data sets in their original layouts, and a clinic's own manifest."""

from collections.abc import Callable
from pathlib import Path

from rehabscope.errors import BadRequest, UnreadableInput
from rehabscope_lab.importers import kimore
from rehabscope_lab.listing import Listing

IMPORTERS: dict[str, Callable[[Path], Listing]] = {
    "kimore": kimore.read,
}


def read_listing(spec: str, scale: tuple[float, float] | None = None) -> Listing:
    kind, _, place = spec.partition(":")
    if kind not in IMPORTERS:
        raise BadRequest("Give kimore:DIR.")
    if not Path(place).is_dir():
        raise UnreadableInput("There is no such folder.")
    return IMPORTERS[kind](Path(place))
