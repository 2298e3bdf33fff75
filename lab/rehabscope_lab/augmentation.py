"""Changed copies of a recording, by name: `flip`, `rotate:DEGREES`, `camera:N`, `around:N` and `frontal`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from rehabscope import formats
from rehabscope.errors import BadRequest, NothingToMeasure
from rehabscope.joints import opposite
from rehabscope.motion import Track
from rehabscope.plugin import Performance
from rehabscope.series import median
from rehabscope.v1 import RecordingOptions
from rehabscope_lab.listing import Entry
from rehabscope_lab.measuring import Change, Measurer
from rehabscope_lab.projection import frontal_projection, through_camera

_NAME = re.compile(r"flip|frontal|rotate:[-+]?[0-9]{1,3}(\.[0-9]+)?|(camera|around):[0-9]+")


def check_names(names: Iterable[str]) -> None:
    for name in names:
        if not _NAME.fullmatch(name):
            raise BadRequest(
                f"There is no augmentation {name!r}. Use flip, rotate:DEGREES, camera:N, around:N or frontal."
            )


class Original:
    """A measured recording, and the copies that have been made of it so far."""

    def __init__(self, entry: Entry, performance: Performance, digest: str, measurer: Measurer) -> None:
        self.entry, self.performance, self.digest = entry, performance, digest
        self._measurer = measurer
        self._copies: dict[str, Performance | None] = {}

    def copy(self, name: str) -> Performance | None:
        """None where the change does not apply to this recording, or leaves nobody to measure."""
        if name not in self._copies:
            change = self._change(name)
            try:
                self._copies[name] = self._measurer.perform(self.entry, change) if change else None
            except NothingToMeasure:
                self._copies[name] = None
        return self._copies[name]

    def _change(self, name: str) -> Change | None:
        kind, _, amount = name.partition(":")
        if kind in ("camera", "around", "frontal") and not self.performance.recording.capture.depth_measured:
            return None
        options = RecordingOptions()
        options.CopyFrom(self.entry.options)
        if kind == "flip":
            options.side = opposite(options.side)
        if not formats.is_keypoint_file(self.entry.path):
            from rehabscope_lab.pictures import refilm

            # The new video has no mirror flag. In a flipped picture pose itself names each side as the other.
            options.mirrored = self.performance.kinematics.mirrored
            if kind == "flip":
                options.person = 0  # people may be numbered anew
            return Change(name, partial(refilm, flip=kind == "flip", degrees=float(amount or 0)), options=options)
        options.person = self.performance.kinematics.person
        if kind in (
            "camera",
            "around",
        ):  # seeded by the content, so that a copy does not depend on the rest of the cohort
            seed = [int(self.digest[:16], 16), int(amount)]
            return Change(
                name, None, lambda track: through_camera(track, np.random.default_rng(seed), kind == "around"), options
            )
        if kind == "rotate":
            return Change(name, None, partial(rotated, degrees=float(amount)), options)
        return Change(name, None, Track.mirrored if kind == "flip" else frontal_projection, options)


class Copies(Mapping[str, Performance]):
    """The copies that a trainer asked for, each made when it is first looked at."""

    def __init__(self, original: Original, names: Iterable[str]) -> None:
        self._original, self._names = original, tuple(dict.fromkeys(names))

    def __getitem__(self, name: str) -> Performance:
        if name not in self._names or (copy := self._original.copy(name)) is None:
            raise KeyError(name)
        return copy

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._names if self._original.copy(name))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def rotated(track: Track, degrees: float) -> Track:
    """The track as in a picture turned clockwise about its middle."""
    turn = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    pixels = track.pixels
    if pixels is not None:
        middle = np.array([track.capture.width_px, track.capture.height_px]) / 2
        if not middle.all():
            middle = np.array([median(pixels[..., 0]), median(pixels[..., 1])])
        pixels = (pixels - middle) @ turn[:2, :2].T + middle
    return replace(track, pixels=pixels, positions=None if track.positions is None else track.positions @ turn.T)
