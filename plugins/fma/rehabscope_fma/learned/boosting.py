"""Fits the paper's XGBoost benchmark to each item, and keeps its trees as plain numbers."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import xgboost

from rehabscope.motion import Floats
from rehabscope.networks.examples import Augmenting, check_options
from rehabscope.networks.stored import write_fitted
from rehabscope.training import PaperProtocol, Run, Sample
from rehabscope_fma.learned.examples import PAPER, Examples, examples_of
from rehabscope_fma.learned.scorer import Item

_KEPT = ("left_children", "right_children", "split_indices", "split_conditions", "default_left")
_SHOWN = 5  # features


@dataclass(frozen=True)
class Options:
    rounds: int = 60  # the paper gives none of these
    depth: int = 3
    shrinkage: float = 0.15
    augment: str = "none"

    def __post_init__(self) -> None:
        check_options(self, shares=())


class BoostingTrainer(Augmenting):
    options = Options
    paper: PaperProtocol | None = PAPER

    def fit(self, samples: Sequence[Sample], options: Options, run: Run, folder: Path) -> None:
        items = {}
        for name, examples in examples_of(samples, options.augment, run):
            items[name] = boosted(examples, options, run.seed)[0] if examples.item.scores[1:] else examples.item
            if shares := [f"{feature} {share:.0%}" for feature, share in items[name].importance.items()][:_SHOWN]:
                run.note(f"The features that matter most for item {name}: {'; '.join(shares)}.")
        write_fitted(folder, {name: asdict(item) for name, item in items.items()})


def boosted(examples: Examples, options: Options, seed: int) -> tuple[Item, Floats]:
    """The item with its trees, and XGBoost's own margins for the examples."""
    rows = [pictured.features(frames) for pictured, frames in examples.attempts]
    table = xgboost.DMatrix(np.array([list(row.values()) for row in rows], np.float32), examples.classes, nthread=1)
    settings = {"objective": "multi:softprob", "num_class": len(examples.item.scores), "base_score": 0, "nthread": 1}
    settings |= {"max_depth": options.depth, "eta": options.shrinkage, "colsample_bynode": 0.5, "seed": seed}
    booster = xgboost.train(settings, table, options.rounds)
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    gains = {
        list(rows[0])[int(key[1:])]: float(np.sum(g))
        for key, g in booster.get_score(importance_type="total_gain").items()
    }
    importance = {
        name: round(gains[name] / sum(gains.values()), 3) for name in sorted(gains, key=lambda name: -gains[name])
    }
    item = replace(examples.item, trees=[{key: tree[key] for key in _KEPT} for tree in trees], importance=importance)
    return item, booster.predict(table, output_margin=True)
