"""The paper's equation 1: five statistics of each coordinate, and a trained network's answer to them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy.special import softmax

from rehabscope.motion import Floats
from rehabscope.networks.inputs import Scaler, frames_of
from rehabscope.networks.runtime import load_network
from rehabscope.networks.stored import read_fitted
from rehabscope.plugin import Performance
from rehabscope.series import middle

NETWORK = "network.onnx"
_GRADED = 0.005  # of the values. A lost joint has 0, whatever the sensor.


def layout(performances: Sequence[Performance]) -> tuple[list[str], bool]:
    """The joints that the sensor has, and whether it gives confidences: 25 with for KIMORE, 22 without for UI-PRMD."""
    bodies = [performance.kinematics.body for performance in performances]
    seen = dict.fromkeys(
        j for body in bodies for j, own in zip(body.joints, body.confidence.T, strict=True) if own.any()
    )
    graded = np.mean([((body.confidence > 0) & (body.confidence < 1)).mean() for body in bodies])
    return list(seen), bool(graded > _GRADED)


def vector(performance: Performance, joints: Sequence[str], confidences: bool) -> Floats:
    """The places are the sensor's own, as in the paper, so they show where in the room the person stood."""
    body = performance.kinematics.body.select(joints)
    assert body.positions is not None
    values = np.concatenate([body.positions, *[body.confidence[..., None]] * confidences], axis=2)
    known = np.ma.masked_invalid(values[frames_of(performance)].reshape(-1, values[0].size))
    statistics = [
        middle(known.filled(np.nan)),
        known.mean(axis=0),
        known.max(axis=0),
        known.min(axis=0),
        known.std(axis=0),
    ]
    return np.concatenate([np.ma.filled(own, np.nan) for own in statistics])


def scaled(scaler: Scaler, vectors: Floats) -> Floats:
    return np.nan_to_num(scaler.apply(vectors)).astype(np.float32)


def read(folder: Path) -> Callable[[Performance], dict[str, float]]:
    fitted, network = read_fitted(folder), load_network(folder / NETWORK)

    def chances(performance: Performance) -> dict[str, float]:
        own = vector(performance, fitted["joints"], fitted["confidences"])
        (logits,) = network({"vectors": scaled(Scaler(**fitted["scaler"]), own[None])})
        return dict(zip(fitted["classes"], softmax(logits[0]).tolist(), strict=True))

    return chances
