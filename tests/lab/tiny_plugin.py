"""A trainable plugin for the lab's tests: a straight line from the range of the exercise's angle to the label."""

import json
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rehabscope.findings import abstain
from rehabscope.plugin import hookimpl
from rehabscope.training import PaperProtocol
from rehabscope.v1 import Finding, ModelInfo, Needs

FITS = []  # the samples of each fit in this process


@dataclass(frozen=True)
class Options:
    method: Literal["line", "nearest", "crash"] = "line"
    copies: tuple[str, ...] = ()
    least_range_deg: float = 0  # it abstains below this
    needs_fingers: bool = False
    epochs: int = 1

    def __post_init__(self):
        if self.epochs < 1:
            raise ValueError("epochs must be at least 1")


def range_of(performance):
    frames = performance.kinematics.frames(performance.set.start_s, performance.set.end_s)
    angle = performance.set.exercise.angles[0]
    series = [v[frames] for name, v in performance.kinematics.angles.items() if name.endswith(angle)]
    return min((float(np.nanmax(v) - np.nanmin(v)) for v in series if np.isfinite(v).any()), default=0.0)


class Tiny:
    name, family, task = "tiny", "quality", "score"
    options = Options
    paper = PaperProtocol("windows of 2 s, split 80/20 at random", folds=1, window_s=2)

    def trainer(self):
        return self

    def augmentations(self, options):
        return options.copies

    def fit(self, samples, options, run, folder):
        FITS.append(samples)
        weights = {}
        for exercise in sorted({sample.performance.set.exercise.id for sample in samples}):
            own = [sample for sample in samples if sample.performance.set.exercise.id == exercise]
            x, y = np.array([(range_of(p), s.label) for s in own for p in (s.performance, *s.copies.values())]).T
            line = np.polyfit(x, y, 1)
            spread = float(np.quantile(np.abs(np.polyval(line, x) - y), 0.9))
            weights[exercise] = {"line": line.tolist(), "spread": spread, "noise": run.seed * 1e-6}
            if options.method == "nearest":
                weights[exercise]["points"] = [x.tolist(), y.tolist()]
        (folder / f"{options.method}.json").write_text(json.dumps(weights))
        if options.method == "crash":
            raise RuntimeError("the fit failed")

    def open(self, folder, card):
        return Model(folder, card)


@dataclass
class Model:
    folder: object
    card: object

    @property
    def info(self):
        joints = ["left_index_tip"] if self.card.options["needs_fingers"] else []
        return ModelInfo(name=self.card.name, default=True, needs=Needs(exercises=self.card.exercises, joints=joints))

    def score(self, performances, affected_side):
        weights = json.loads((self.folder / f"{self.card.options['method']}.json").read_text())
        for performance in performances:
            own, measured = weights[performance.set.exercise.id], range_of(performance)
            if measured < self.card.options["least_range_deg"]:
                yield abstain("quality_score", "too_little_movement", "The range is too small.")
                continue
            value = np.polyval(own["line"], measured) + own["noise"]
            if "points" in own:
                value = own["points"][1][np.abs(np.array(own["points"][0]) - measured).argmin()]
            interval = {"low": value - own["spread"], "high": value + own["spread"]}
            yield Finding(code="quality_score", value=value, uncertainty=interval)


@hookimpl
def rehabscope_trainables():
    return [Tiny()]
