"""Notices scene cuts, and keeps a few stills."""

from typing import cast

import cv2
import numpy as np

from rehabscope.v1 import Still
from rehabscope_pose.picture import Picture, Pixels

# Mean change of an 8-bit thumbnail between samples. Fast arms filling the picture reach 13.
_CUT = 18.0
_ABRUPT = 3.0  # times the change just before, so that a pan or a fade is not a run of cuts
_BLACK = 8
_STILLS = 12
_STILL_PX = 720


def thumbnail(picture: Picture) -> Pixels:
    return cast(Pixels, cv2.resize(picture.upright(64), (16, 16), interpolation=cv2.INTER_AREA))


class Scenes:
    """Is shown every sampled picture, in order."""

    def __init__(self, duration_s: float | None) -> None:
        self.cuts_s: list[float] = []
        self.stills: list[Still] = []
        self._still_every_s = max((duration_s or 0) / _STILLS, 0.4)
        self._thumbnail: Pixels | None = None
        self._change = 0.0

    def see(self, picture: Picture, small: Pixels, somebody: bool) -> None:
        if self._thumbnail is not None:
            lit = np.maximum(small, self._thumbnail).max(axis=2) > _BLACK  # bars round the picture never change
            change = float(cv2.absdiff(small, self._thumbnail)[lit].sum() / max(3 * int(lit.sum()), small.size / 4))
            if change > max(_CUT, _ABRUPT * self._change):
                self.cuts_s.append(picture.time)
            self._change = change
        self._thumbnail = small
        if somebody and (not self.stills or picture.time >= self.stills[-1].time_s + self._still_every_s):
            self.stills.append(Still(time_s=picture.time, jpeg=_jpeg(picture)))
            if len(self.stills) > _STILLS + 2:  # the video is longer than it said
                self.stills, self._still_every_s = self.stills[::2], self._still_every_s * 2


def _jpeg(picture: Picture) -> bytes:
    bgr = cv2.cvtColor(picture.upright(_STILL_PX), cv2.COLOR_RGB2BGR)
    return np.asarray(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 82])[1]).tobytes()
