"""The paper's section 2.4.2: each feature's cross-correlation with the mean healthy curve."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rehabscope.motion import Floats
from rehabscope.networks.stored import read_fitted
from rehabscope_anomaly.paper.limits import PaperDetector
from rehabscope_anomaly.reference.band import stretched
from rehabscope_anomaly.reference.limbs import Limb

_STEPS = 30
_LAGS = 3  # steps either way. The paper gives none; with many, any two bumps would match.


def read(folder: Path) -> PaperDetector:
    fitted = read_fitted(folder)
    return PaperDetector.stored(
        fitted["limits"], partial(mismatch, fitted["curves"]), "did not follow the healthy curves"
    )


def mean_curves(repetitions: Sequence[Floats]) -> Floats:
    """(steps, joints, 3)"""
    return np.asarray(np.mean([stretched(own, slice(None), _STEPS) for own in repetitions], axis=0))


def mismatch(healthy: Mapping[str, Any], limb: Limb, phase: int, repetitions: Sequence[Floats]) -> Floats:
    """Minus Fisher's z of the mean correlation of each joint's features."""
    correlations = cross_correlation(mean_curves(repetitions), np.array(healthy[limb.key][phase]))
    return np.asarray(-np.arctanh(correlations.mean(axis=1).clip(-0.999, 0.999)))


def cross_correlation(x: Floats, y: Floats) -> Floats:
    """Equation 5 along the first axis, at its best lag. A flat curve correlates with nothing."""
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    padded = np.pad(y, [(_LAGS, _LAGS)] + [(0, 0)] * (y.ndim - 1))
    products = np.max([(x * padded[lag : lag + len(x)]).sum(axis=0) for lag in range(2 * _LAGS + 1)], axis=0)
    return np.asarray(products / np.maximum(np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0)), 1e-9))
