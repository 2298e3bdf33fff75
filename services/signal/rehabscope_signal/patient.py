"""Picks the patient from the people in a recording."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from rehabscope.errors import BadRequest, NothingToMeasure
from rehabscope.joints import LIMBS, both
from rehabscope.motion import Floats, Track
from rehabscope.series import bridged, lowpass, median, quantile, turning_points
from rehabscope_signal.cleaning import scenes, trunk_length
from rehabscope_signal.kinematics import check_long_enough
from rehabscope_signal.skeleton import columns
from rehabscope_signal.swings import usual_excursion
from rehabscope_signal.visibility import SEEN, plainness

_JOINTS = (*LIMBS, *both("middle_tip", "hand_base"))
# Set by judgement, and tried on simulated people and on the real recordings that show several.
_FIDGET = 0.08  # trunk lengths; everyone moves this much, so among still people the larger one is chosen
_PLAIN_STROKE = 0.25  # trunk lengths; a larger stroke is no more of an exercise, or the healthy would outbid the weak
_ALIKE = 1.5  # the factor by which strokes of one exercise may differ from the usual one
_STEP = 0.6  # trunk lengths of sideways travel that halve a person's claim
_ASIDE = 0.3  # picture widths from the middle that do so: the camera is aimed at the patient
_COMING_AND_GOING = 0.2  # of their time in view, which a patient may spend on walking in, and again on walking out


def choose_patient(tracks: Sequence[Track], person: int) -> int:
    """The number, from 1, of the given person or else of the one who exercises."""
    if person > len(tracks):
        raise BadRequest(f"There is no person {person}: {len(tracks)} found. Give --person a lower number.")
    return person or (1 if len(tracks) == 1 else 1 + int(np.argmax([_claim(track) for track in tracks])))


def in_joined_scenes(tracks: Sequence[Track]) -> bool:
    """Whether there are cuts and several people, whose tracks share their frames and so can be spliced."""
    first, *others = tracks
    return bool(others and first.capture.cuts_s) and all(
        np.array_equal(other.times, first.times)
        and (other.pixels is None, other.positions is None) == (first.pixels is None, first.positions is None)
        for other in others
    )


def scene_by_scene(tracks: Sequence[Track]) -> tuple[Track, set[int]]:
    """One track of whoever exercises in each scene, and their numbers. Joined clips may be of different days."""
    whole, chosen = deepcopy(tracks[0]), set()
    for scene in scenes(whole):
        parts = [track.during(scene) for track in tracks]
        claims = [_claim(part) if len(part.times) > 1 else 0 for part in parts]
        best = int(np.argmax(claims))
        chosen |= {best + 1} if claims[best] else set()
        for name in ("confidence", "pixels", "positions"):
            if getattr(whole, name) is not None:
                getattr(whole, name)[scene] = getattr(parts[best].select(whole.joints), name)
    return whole, chosen or {1}


def _claim(track: Track) -> float:
    """A patient is there for long, repeats a movement, stays in one place, and is large and central in the picture."""
    try:
        check_long_enough([track])
    except NothingToMeasure:
        return 0.0
    track, size = track.select(_JOINTS), trunk_length(track)
    rate_hz = 1 / median(np.diff(track.times))
    points: Floats = np.where(plainness(track, rate_hz)[..., None] >= SEEN, track.points, np.nan) / size
    present = np.isfinite(points[..., 0]).any(axis=1)
    if not present.any():
        return 0.0
    trunk = bridged(points[:, columns("shoulder")]).mean(axis=1)[present]
    points = lowpass(points, rate_hz, 2.0)[present]
    points[..., 0] -= trunk[:, None, 0]  # rising and sinking is exercise; going sideways is not
    movement = max(_repeated_movement(path) for path in points.transpose(1, 0, 2))
    travel = quantile(trunk[:, 0], 1 - _COMING_AND_GOING) - quantile(trunk[:, 0], _COMING_AND_GOING)
    claim = present.mean() * (_FIDGET + movement) / (1 + (travel / _STEP) ** 2)
    if track.capture.depth_measured:
        return float(claim)
    width = track.capture.width_px
    aside = (median(trunk[:, 0]) * size - width / 2) / width if width and track.pixels is not None else 0
    return float(claim * size / (1 + (aside / _ASIDE) ** 2))


def _repeated_movement(path: Floats) -> float:
    """How far a joint goes to and fro in strokes of one size. Many small ones outweigh one sweeping gesture."""
    spans = [quantile(axis, 0.95) - quantile(axis, 0.05) for axis in path.T]
    y = bridged(path[:, np.nan_to_num(spans).argmax()])
    strokes, usual = np.abs(np.diff(y[turning_points(y, _FIDGET)])), usual_excursion([y], _FIDGET)
    return float(((strokes > usual / _ALIKE) & (strokes < usual * _ALIKE)).sum() * min(usual, _PLAIN_STROKE))
