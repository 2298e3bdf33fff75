"""The paper's section 2.4.1: from a limb to the features of each joint, for each phase of each repetition."""

import numpy as np
from scipy.signal import butter, sosfiltfilt

from rehabscope.angles import joint_of
from rehabscope.geometry import angle_between, length, projected
from rehabscope.joints import opposite
from rehabscope.motion import Floats
from rehabscope.series import bridged, median
from rehabscope.v1 import Exercise
from rehabscope_anomaly.reference.limbs import Limb

JOINTS = ("shoulder", "elbow", "wrist")
"""Each has three features: x, y, and its angle or, for the wrist, its speed."""

_CUTOFF_HZ, _ORDER = 1.5, 2
_FIRST_SHARE, _LAST_SHARE = 3 / 20, 2 / 20  # of the repetitions: adapting, and tiring
_BELL_EDGE = 0.1  # of the wrist's peak speed
_SEEN = 0.6  # of a phase


def joints_used(exercise: Exercise) -> list[str]:
    """The shoulder is not judged in a curl."""
    worked = set(map(joint_of, (*exercise.angles, *exercise.held_angles)))
    return [joint for joint in JOINTS if joint != "shoulder" or joint in worked]


def analysed(repetitions: list[slice]) -> list[slice]:
    """15 of 20, and the same share of a shorter set: 7 of 10, 4 of 5, and all of three or fewer."""
    count = len(repetitions)
    return repetitions[round(_FIRST_SHARE * count) : count - round(_LAST_SHARE * count)]


def sequences(limb: Limb) -> list[list[Floats]]:
    """For each phase, each repetition as (frames, joints, 3). Lengths are in shoulder widths, and x is outwards."""
    kinematics = limb.performance.kinematics
    names = [f"{opposite(limb.side)}_shoulder", *(f"{limb.side}_{joint}" for joint in JOINTS)]
    points = kinematics.body.paths(names)
    points = (points if limb.setup == "depth" else projected(points))[..., :2]
    seen = np.asarray(np.isfinite(points).all(axis=(1, 2)))
    if not seen.any():
        return [[], []]
    sections = butter(_ORDER, _CUTOFF_HZ, fs=kinematics.rate_hz, output="sos")
    points = sosfiltfilt(sections, bridged(points), axis=0, padlen=min(len(points) - 1, round(kinematics.rate_hz)))
    points = points * [1 if limb.side == "left" else -1, 1] / median(length(points[:, 1] - points[:, 0]))  # eq. 1, 2
    other, shoulder, elbow, wrist = points.swapaxes(0, 1)
    speed = length(np.gradient(wrist, axis=0)) * kinematics.rate_hz  # eq. 4
    # Eq. 3. The shoulder's angle is to the line of the shoulders, with a sign, so that it runs on past the horizontal.
    lifted = 90 + (180 - angle_between(other - shoulder, elbow - shoulder)) * np.sign(shoulder - elbow)[:, 1]
    thirds = np.stack([lifted, angle_between(shoulder - elbow, wrist - elbow), speed], axis=1)
    features = np.concatenate([points[:, 1:], thirds[..., None]], axis=2)

    def aligned(frames: slice) -> Floats:
        own = features[frames if limb.still else bell(speed, frames)]
        return np.asarray(own - [*own[0, 0, :2], 0])  # to the shoulder in the first frame

    usable = [[f for f in analysed(own) if f.stop - f.start > 2 and seen[f].mean() >= _SEEN] for own in limb.phases]
    return [list(map(aligned, own)) for own in usable]


def bell(speed: Floats, frames: slice) -> slice:
    """The part of a phase from the wrist's speeding up to its slowing down."""
    moving = np.flatnonzero(speed[frames] >= _BELL_EDGE * speed[frames].max())
    return slice(frames.start + moving[0], frames.start + moving[-1] + 1) if len(moving) > 2 else frames


def amplitudes(sequence: Floats) -> Floats:
    """For each joint: the range of its angle, or for the wrist the size of its path."""
    return np.append(np.ptp(sequence[:, :2, 2], axis=0), length(np.ptp(sequence[:, 2, :2], axis=0)))
