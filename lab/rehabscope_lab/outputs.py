"""An evaluation's files."""

import json
from dataclasses import asdict
from pathlib import Path

from rehabscope.formats.tables import write_table
from rehabscope_lab.evaluation import Evaluation
from rehabscope_lab.plots import plot_errors, plot_predictions

_COLUMNS = (
    *("protocol", "view", "repeat", "fold", "person", "group", "exercise", "recording", "start_s"),
    *("label", "value", "low", "high", "baseline", "abstention"),
)


def to_json(evaluation: Evaluation) -> str:
    return json.dumps(evaluation.summary(), indent=2, ensure_ascii=False, allow_nan=False)


def write_outputs(evaluation: Evaluation, folder: Path) -> None:
    (folder / "evaluation.json").write_text(to_json(evaluation) + "\n", encoding="utf-8")
    protocol = evaluation.plan.protocol + (", labels shuffled" if evaluation.plan.shuffled else "")
    rows = [
        {**asdict(row), **asdict(row.answer), "protocol": protocol, "group": evaluation.cohort.groups.get(row.person)}
        for row in evaluation.predictions
    ]
    write_table(folder / "predictions.csv", _COLUMNS, rows)
    plot_predictions(evaluation, folder / "predictions.png")
    plot_errors(evaluation, folder / "errors.png")
