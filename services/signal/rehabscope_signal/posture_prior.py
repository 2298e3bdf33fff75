"""What the picture of a pose says about its depth, learned from motion capture.

A small network reads one frame's bones as they are drawn, and gives how far each probably points along the
line of sight, with its doubt. benchmarks/posture_prior.py trains it.
"""

from functools import cache
from pathlib import Path

import numpy as np

from rehabscope.geometry import length
from rehabscope.motion import Floats
from rehabscope_signal.skeleton import ENDS, KINDS, SLOPES, STARTS, TYPICAL_M, columns

WEIGHTS = Path(__file__).with_suffix(".npz")
_NECK_M = 0.2
_FRAMES_AT_ONCE = 500
_ACROSS = np.flatnonzero(STARTS ^ 1 == ENDS)  # from one side to the other, so a mirror turns them round
_OTHER_BONE = [bone if bone in _ACROSS else bone ^ 1 for bone in range(len(SLOPES))]


def likely_slopes(pixels: Floats) -> tuple[Floats, Floats]:
    """Each of `SLOPES` in each frame, and its standard deviation.

    `pixels` has the limbs and then the nose, with NaN for what is not seen. A pose and its mirror image get
    the same answer, so the prior favours no side.
    """
    pieces = np.array_split(pixels, 1 + len(pixels) // _FRAMES_AT_ONCE)
    answers = [np.concatenate([_network(drawing(view(piece))) for piece in pieces]) for view in (np.asarray, mirrored)]
    answers[1] = answers[1][..., _OTHER_BONE]
    answers[1][:, 0, _ACROSS] *= -1
    slopes, log_spread = np.mean(answers, axis=0).transpose(1, 0, 2)
    return slopes, np.exp(log_spread)


def drawing(pixels: Floats) -> Floats:
    """The network's input: the bones in units of their typical lengths, at a common size, and which are seen."""
    bones = (pixels[:, ENDS] - pixels[:, STARTS]) / TYPICAL_M[KINDS, None]
    face = (pixels[:, -1:] - pixels[:, columns("shoulder")].mean(axis=1, keepdims=True)) / _NECK_M
    seen = np.isfinite(vectors := np.concatenate([bones, face], axis=1))[..., 0]
    vectors = np.nan_to_num(vectors)
    size = np.sqrt((vectors[:, :-1] ** 2).sum(axis=(1, 2)) / seen[:, :-1].sum(axis=1).clip(1)).clip(1e-9)
    vectors = (vectors / size[:, None, None]).clip(-3, 3)
    return np.concatenate([vectors[..., 0], vectors[..., 1], length(vectors), seen], axis=1, dtype=np.float32)


def mirrored(points: Floats) -> Floats:
    """Of the limbs and the nose, in two or three dimensions."""
    result = points[:, [*(joint ^ 1 for joint in range(points.shape[1] - 1)), -1]]
    result[..., 0] *= -1
    return result


def _network(inputs: Floats) -> Floats:
    *hidden, last = _layers()
    for layer in hidden:
        inputs = (inputs @ layer[:-1] + layer[-1]).clip(0)
    return np.asarray(inputs @ last[:-1] + last[-1]).reshape(len(inputs), 2, -1)


@cache
def _layers() -> list[Floats]:
    """Each has its bias as the last row."""
    with np.load(WEIGHTS) as stored:
        return [layer.astype(np.float32) for layer in stored.values()]
