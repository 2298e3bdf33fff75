"""What the pictures of every evaluation share."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#777777"  # Okabe and Ito's, for colour blindness
_LETTERS_PER_IN = 11


def titled(title: str, width_in: float, height_in: float) -> Figure:
    """The title names the split, so that no figure can be shown without it."""
    figure = Figure((width_in, height_in), layout="constrained")
    figure.suptitle(textwrap.fill(title, int(width_in * _LETTERS_PER_IN)), fontsize=11, parse_math=False)
    return figure


def draw_confusion(axes: Axes, truths: Sequence[str], answers: Sequence[str], counts: Sequence[Sequence[int]]) -> None:
    """A row for each truth, shaded by each answer's share of it."""
    table = np.array(counts)
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(table):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, str(count or ""), ha="center", va="center", color=colour, fontsize=8)
    slant = 90 if max(map(len, answers)) > 6 else 0
    axes.set_xticks(range(len(answers)), answers, rotation=slant, fontsize=8, parse_math=False)
    axes.set_yticks(range(len(truths)), truths, fontsize=8, parse_math=False)
    axes.set(xlabel="Answer", ylabel="Truth")
