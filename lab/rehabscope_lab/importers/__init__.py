"""Data sets in their original layouts, and a clinic's own manifest."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from rehabscope.errors import BadRequest, UnreadableInput
from rehabscope.formats.tables import TABLE_SUFFIXES
from rehabscope_lab.importers import irds, kimore, manifest, uiprmd
from rehabscope_lab.listing import SCORES, Listing, Wants

IMPORTERS: dict[str, Callable[[Path], Listing]] = {
    "kimore": kimore.read,
    "uiprmd": uiprmd.read_kinect,
    "uiprmd-vicon": uiprmd.read_vicon,
    "irds": irds.read,
}


def read_listing(spec: str, scale: tuple[float, float] | None = None, wants: Wants = SCORES) -> Listing:
    """`spec` is KIND:DIR, or the path of a manifest."""
    kind, colon, place = spec.partition(":")
    if colon and kind in IMPORTERS:
        if scale:
            raise BadRequest(f"The data set {kind} has its own scale. Leave out --scale.")
        if not place or not (folder := Path(place).expanduser()).is_dir():
            raise UnreadableInput(f"There is no folder {place!r}. Unpack the data set, and give {kind}:DIR.")
        return IMPORTERS[kind](folder)
    if Path(spec).suffix.lower() not in TABLE_SUFFIXES:
        kinds = ", ".join(f"{name}:DIR" for name in IMPORTERS)
        raise BadRequest(f"{spec!r} is no kind of data set. Give --dataset {kinds}, or a CSV or xlsx manifest.")
    if not Path(spec).is_file():
        raise UnreadableInput(f"There is no manifest {spec!r}. Check the path.")
    return manifest.read(Path(spec), scale, wants.columns)


def joined(listings: Sequence[Listing]) -> Listing:
    """Several data sets as one. Nobody is taken to be in two of them."""
    first, *others = listings
    if not others:
        return first
    named = [(f"data set {number}: ", listing) for number, listing in enumerate(listings, 1)]
    return Listing(
        [replace(e, place=mark + e.place, person=mark + e.person) for mark, own in named for e in own.entries],
        first.scale,
        " ".join(dict.fromkeys(listing.credit for listing in listings)),
        {mark + person: group for mark, own in named for person, group in own.groups.items()},
        {mark + person: age for mark, own in named for person, age in own.ages.items()},
        {mark + place: reason for mark, own in named for place, reason in own.left_out.items()},
        any(listing.mendable for listing in listings),
    )
