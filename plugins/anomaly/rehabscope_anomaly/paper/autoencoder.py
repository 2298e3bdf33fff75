"""The paper's section 2.4.3: each joint's error when a network that knows only healthy arms redraws its features."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rehabscope.motion import Floats
from rehabscope.networks.inputs import Scaler
from rehabscope.networks.runtime import Network, load_network
from rehabscope.networks.stored import read_fitted
from rehabscope_anomaly.paper.limits import PaperDetector
from rehabscope_anomaly.reference.band import stretched
from rehabscope_anomaly.reference.limbs import Limb

NETWORK = "network.onnx"
MOST_STEPS = 24
_RATE_HZ = 8  # five times the filter's cut-off; a phase of over three seconds is sampled less often


def read(folder: Path) -> PaperDetector:
    fitted = read_fitted(folder)
    errors = partial(mismatch, load_network(folder / NETWORK), Scaler(**fitted["scaler"]))
    return PaperDetector.stored(fitted["limits"], errors, "moved in a way that the autoencoder could not redraw")


def padded(repetitions: Sequence[Floats], rate_hz: float, scaler: Scaler) -> tuple[Floats, NDArray[np.int64]]:
    """(repetitions, MOST_STEPS, 9) with zeros after each one's end, and their lengths."""
    lengths = np.clip([round(len(own) * _RATE_HZ / rate_hz) for own in repetitions], 3, MOST_STEPS)
    batch = np.zeros((len(repetitions), MOST_STEPS, 9), np.float32)
    for row, (own, steps) in enumerate(zip(repetitions, lengths, strict=True)):
        batch[row, :steps] = scaler.apply(stretched(own, slice(None), steps)).reshape(steps, 9)
    return batch, lengths


def mismatch(network: Network, scaler: Scaler, limb: Limb, phase: int, repetitions: Sequence[Floats]) -> Floats:
    """The logarithm of the mean squared error of each joint's features."""
    batch, lengths = padded(repetitions, limb.performance.kinematics.rate_hz, scaler)
    (redrawn,) = network({"sequences": batch, "lengths": lengths})
    errors = ((redrawn - batch) ** 2).sum(axis=1) / lengths[:, None]
    return np.asarray(np.log(errors.reshape(-1, 3, 3).mean(axis=(0, 2))))
