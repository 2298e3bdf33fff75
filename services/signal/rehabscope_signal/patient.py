"""Picks the patient from the people in a recording."""

from collections.abc import Sequence

import numpy as np

from rehabscope.errors import BadRequest
from rehabscope.geometry import length
from rehabscope.joints import LIMBS, both
from rehabscope.motion import Track
from rehabscope.series import bridged, lowpass, median, quantile
from rehabscope_signal.cleaning import points_of, trunk_length
from rehabscope_signal.skeleton import columns
from rehabscope_signal.visibility import SEEN, plainness

_JOINTS = (*LIMBS, *both("middle_tip", "hand_base"))
_FIDGET = 0.05  # trunk lengths; everyone moves this much, so among still people the larger one is chosen
_STEP = 1.0  # trunk lengths of sideways travel that halve a person's claim


def choose_patient(tracks: Sequence[Track], person: int) -> int:
    """The number, from 1, of the given person or else of the one who exercises."""
    if person > len(tracks):
        raise BadRequest(f"There is no person {person}: {len(tracks)} found. Give --person a lower number.")
    return person or (1 if len(tracks) == 1 else 1 + int(np.argmax([_claim(track) for track in tracks])))


def _claim(track: Track) -> float:
    """A patient is there for long, moves to and fro, and stays in one place. A passer-by or an onlooker is not."""
    track, size = track.select(_JOINTS), trunk_length(track)
    rate_hz = 1 / median(np.diff(track.times))
    points = np.where(plainness(track, rate_hz)[..., None] >= SEEN, points_of(track), np.nan) / size
    present = np.isfinite(points[..., 0]).any(axis=1)
    if not present.any():
        return 0.0
    trunk = bridged(points[:, columns("shoulder")]).mean(axis=1)[present]
    points = lowpass(points, rate_hz, 2.0)[present]
    points[..., 0] -= trunk[:, None, 0]  # rising and sinking is exercise; going sideways is not
    spans = np.array(
        [[quantile(axis, 0.95) - quantile(axis, 0.05) for axis in path] for path in points.transpose(1, 2, 0)]
    )
    movement = np.sort(length(np.nan_to_num(spans)))[-2:].mean()
    travel = np.ptp(trunk[:, 0])
    nearness = 1.0 if track.capture.depth_measured else size
    return float(present.mean() * (_FIDGET + min(movement, 1.0)) / (1 + (travel / _STEP) ** 2) * nearness**0.5)
