"""What a model's folder holds for each exercise, beside its network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rehabscope.motion import Floats
from rehabscope.networks.inputs import Scaler
from rehabscope.networks.scope import Scope
from rehabscope.networks.stored import read_fitted
from rehabscope.plugin import Performance
from rehabscope_quality.lstm.features import sequence


@dataclass(frozen=True)
class Fitted:
    number: int  # in its network's file name, since an exercise's id may not suit one
    features: list[str]
    steps: int
    scope: Scope
    inputs: Scaler
    labels: Scaler

    @property
    def network(self) -> str:
        return f"network_{self.number:d}.onnx"

    def sequence(self, performance: Performance) -> Floats:
        """The network's input for one set."""
        return np.nan_to_num(self.inputs.apply(sequence(performance, self.features, self.steps))).astype(np.float32)


def read(folder: Path) -> dict[str, Fitted]:
    """By exercise."""
    return {
        name: Fitted(
            own["number"],
            own["features"],
            own["steps"],
            Scope(**own["scope"]),
            Scaler(**own["inputs"]),
            Scaler(**own["labels"]),
        )
        for name, own in read_fitted(folder).items()
    }
