"""From the items' findings to the sheet of all 33."""

from collections.abc import Iterator, Sequence

from rehabscope.forms import totalled
from rehabscope.joints import SIDES
from rehabscope.v1 import Better, Finding, Interval
from rehabscope_fma.definitions import blank_form, items_by_exercise

FAMILY, CODE = "fma", "fma_item"


def item_finding(item: str, score: int | None, evidence: str, close_call: bool = False) -> Finding:
    finding = Finding(
        code=CODE, title="Fugl-Meyer items, as estimates", item=item, evidence=evidence, close_call=close_call
    )
    if score is not None:
        finding.MergeFrom(Finding(value=score, range=Interval(high=2), better=Better.BETTER_HIGHER))
    return finding


def best_of(findings: Sequence[Finding]) -> list[Finding]:
    """For each arm and item, the best of its clips, as the form asks. A score outranks an abstention."""
    best = {}
    for finding in sorted(findings, key=lambda f: (f.HasField("value"), f.value, not f.close_call)):
        best[finding.side, finding.item.zfill(2), 0 if finding.item else finding.recording] = finding
    return [best[key] for key in sorted(best)]


def sheets(items: Sequence[Finding], affected_side: str) -> Iterator[Finding]:
    """The affected arm's. Where that is not known, one for each arm that was tested."""
    filmed = {item: name for name, own in reversed(items_by_exercise().items()) for item in own}
    tested = [side for side in SIDES if any(finding.side == side for finding in items)]
    for side in [affected_side] if affected_side in SIDES else tested:
        form, own = blank_form(), {finding.item: finding for finding in items if finding.side == side}
        for item in form.items:
            if finding := own.get(item.id):
                item.note = f"{finding.evidence} {finding.abstention.advice}".strip()
                if finding.HasField("value"):
                    item.score = item.estimate = round(finding.value)
                    item.close_call, item.author = finding.close_call, finding.model
            elif item.id in filmed:
                item.note = f"Not filmed: it needs a clip of {filmed[item.id]}."
        yield totalled(form, side)
