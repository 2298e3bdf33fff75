"""What a model's folder holds beside the network."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rehabscope.networks.inputs import Scaler
from rehabscope.networks.scope import Scope
from rehabscope.networks.stored import read_fitted
from rehabscope.plugin import Performance
from rehabscope_ftf_hgcn.attention import Experts
from rehabscope_ftf_hgcn.topology import skeleton_of
from rehabscope_ftf_hgcn.windows import Clip, channels

NETWORK = "network.onnx"


@dataclass(frozen=True)
class FittedExercise:
    number: int  # by which the network knows it
    scope: Scope
    inputs: Scaler
    labels: Scaler
    experts: Experts | None = None  # None for a network without attention


@dataclass(frozen=True)
class Fitted:
    joints: list[str]
    window_s: float
    frames: int
    exercises: dict[str, FittedExercise]

    @classmethod
    def read(cls, folder: Path) -> Self:
        stored = read_fitted(folder)
        exercises = {
            name: FittedExercise(
                own["number"],
                Scope(**own["scope"]),
                Scaler(**own["inputs"]),
                Scaler(**own["labels"]),
                own["experts"] and Experts(**own["experts"]),
            )
            for name, own in stored.pop("exercises").items()
        }
        return cls(**stored, exercises=exercises)

    def clip(self, performance: Performance) -> Clip:
        exercise = self.exercises[performance.set.exercise.id]
        values = exercise.inputs.apply(channels(performance, skeleton_of(self.joints), exercise.scope.joints))
        return Clip(values.astype("float32"), performance.kinematics.rate_hz, self.window_s, self.frames)
