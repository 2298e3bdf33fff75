"""A real recording in which one arm makes only part of its movement."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from rehabscope.geometry import angle_between, length, unit
from rehabscope.joints import COARSE_HANDS
from rehabscope.motion import Floats, Track
from rehabscope.series import bridged

_DOWN = np.array([0.0, 1, 0])


def weakened(track: Track, side: str, share: float) -> Track:
    """The shoulder and the elbow turn this share as far from the posture in which the hand is lowest.

    The track has a depth sensor's positions, or is the `body` of a video's kinematics, whose pixels move along.
    """
    assert track.positions is not None
    shoulder, elbow, wrist = (bridged(track.position(f"{side}_{part}")) for part in ("shoulder", "elbow", "wrist"))
    upper, fore = elbow - shoulder, wrist - elbow
    rest = int(np.argmax((wrist - shoulder)[:, 1]))
    lowered = _closed(np.broadcast_to(_DOWN, upper.shape), upper, share, rest)
    upper, fore = lowered.apply(upper), lowered.apply(fore)
    fore = _closed(upper, fore, share, rest).apply(fore)
    if not share:  # an arm that keeps its angles could still circle
        upper, fore = upper[rest], fore[rest]
    positions = track.positions.copy()
    for name in (f"{side}_elbow", f"{side}_wrist", *(joint for joint in COARSE_HANDS if joint.startswith(side))):
        if name in track.joints:
            beyond = length(track.position(name) - wrist)[:, None] * unit(fore)
            place = shoulder + upper + (0 if name.endswith("elbow") else fore + beyond)
            positions[:, track.joints.index(name)] = np.where(np.isnan(track.position(name)), np.nan, place)
    if track.pixels is None or track.capture.depth_measured:
        return replace(track, positions=positions, pixels=None)
    before, after = (each[..., :2] / each[..., 2:] for each in (track.positions, positions))
    seen = np.isfinite(before + track.pixels)[..., 1]
    focal_px = np.polyfit(before[seen][:, 1], track.pixels[seen][:, 1], 1)[0]
    return replace(track, positions=positions, pixels=track.pixels + focal_px * np.nan_to_num(after - before))


def _closed(base: Floats, limb: Floats, share: float, rest: int) -> Rotation:
    """The turn that leaves the angle between the two only `share` as far from its value at rest."""
    angles = np.radians(angle_between(base, limb))
    return Rotation.from_rotvec(unit(np.cross(base, limb)) * ((share - 1) * (angles - angles[rest]))[:, None])
