"""A scored form's sections and sums."""

from collections.abc import Sequence
from itertools import groupby

from rehabscope.v1 import ScoredForm
from rehabscope_gateway.report.wording import counted


def sections(form: ScoredForm) -> list[tuple[str, list[ScoredForm.Item]]]:
    return [(name, list(items)) for name, items in groupby(form.items, lambda item: item.section)]


def total(items: Sequence[ScoredForm.Item]) -> str:
    """Of the scored items alone: one that was not scored is not a zero."""
    scored = [item for item in items if item.HasField("score")]
    return f"{sum(item.score for item in scored)} / {sum(item.maximum for item in scored)}" if scored else "–"


def origin(item: ScoredForm.Item) -> str:
    """Who gave the score, and how far it can be leaned on."""
    if item.by_examiner:
        overruled = item.HasField("estimate") and item.estimate != item.score
        return f"By {item.author}{f', who overruled an estimate of {item.estimate}' * overruled}. {item.remark}".strip()
    if not (item.HasField("estimate") and item.author):
        return ""
    return f"{'A close call. ' * item.close_call}Estimated by {item.author}, for the examiner to confirm."


def unscored(items: Sequence[ScoredForm.Item]) -> str:
    left_out = [item for item in items if not item.HasField("score")]
    points = sum(item.maximum for item in left_out)
    return f"Leaves out {counted(len(left_out), 'item')} not scored, worth up to {points}." * bool(left_out)
