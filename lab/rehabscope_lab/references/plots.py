"""A reference's evaluation as pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rehabscope_lab.charts import BLUE, GREEN, GREY, ORANGE, draw_confusion, titled
from rehabscope_lab.references import clinical
from rehabscope_lab.references.flags import Flagged
from rehabscope_lab.results import grouped

_COLOURS = {"healthy": GREEN, "patients": BLUE, "incorrect": ORANGE}


def plot_severities(title: str, rows: Sequence[Flagged], path: Path) -> None:
    """Each recording's worst joint, beside the limit."""
    movements = sorted(grouped(rows, lambda row: row.movement).items())
    figure, jitter = titled(title, max(3 * len(movements), 6), 4), np.random.default_rng(0)
    panels = figure.subplots(1, len(movements), sharey=True, squeeze=False)[0]
    for axes, (movement, own) in zip(panels, movements, strict=True):
        kinds = grouped(
            own, lambda r: "healthy" if r.sound else "incorrect" if r.correctness == "incorrect" else "patients"
        )
        for place, (kind, colour) in enumerate(_COLOURS.items()):
            values = [row.severity for row in kinds.get(kind, ())]
            axes.scatter(place + jitter.uniform(-0.3, 0.3, len(values)), values, s=8, color=colour, alpha=0.5, lw=0)
        axes.axhline(1, color=GREY, linewidth=0.8)
        axes.set_xticks(range(len(_COLOURS)), list(_COLOURS))
        axes.set_title(movement, fontsize=9, parse_math=False)
    panels[0].set_ylabel("Severity of the worst joint (1 is the limit)")
    figure.savefig(path, dpi=110)


def plot_clinical(title: str, people: Sequence[clinical.Person], path: Path) -> None:
    """The paper's figures 7 and 9. Nothing is written for a cohort without clinical scores."""
    pairs, sides = clinical.against_fugl_meyer(people), clinical.summarise(people)["affected_side"]
    if not (count := bool(pairs) + bool(sides)):
        return
    figure = titled(title, 4.5 * count, 4)
    panels = figure.subplots(1, count, squeeze=False)[0]
    if pairs:
        panels[0].scatter(*np.transpose(pairs), color=BLUE)
        panels[0].set(xlabel="Fugl-Meyer total", ylabel="Abnormality rate of the worse arm, %")
    if sides:
        draw_confusion(panels[-1], sides["truths"], sides["answers"], sides["counts"])
        panels[-1].set_title("Affected side", fontsize=9)
    figure.savefig(path, dpi=110)
