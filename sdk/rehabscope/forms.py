"""A clinical form's totals, and an examiner's scores over a model's. Nothing here changes its arguments."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from rehabscope.errors import BadRequest
from rehabscope.findings import abstain
from rehabscope.v1 import Assessment, Better, Exhibit, Finding, Interval, ScoredForm

EXAMINER = "examiner:"
"""What `Finding.model` starts with when a person gave the score."""


@dataclass(frozen=True)
class Entered:
    """One score by an examiner."""

    side: str  # may be empty where the assessment has one form
    item: str
    score: int
    remark: str = ""


def forms_of(assessment: Assessment) -> list[Finding]:
    """The findings that `totalled` made."""
    return [finding for finding in assessment.findings if finding.exhibits and finding.exhibits[0].form.code]


def totalled(form: ScoredForm, side: str) -> Finding:
    """The form with its total and band if it is complete, and before that with its subtotal and possible range."""
    form = deepcopy(form)
    items = {item.id: item for item in form.items}
    for item in (item for item in form.items if item.only_after and not item.by_examiner):
        item.ClearField("score")
        if any(
            items[other].HasField("score") and items[other].score < items[other].maximum for other in item.only_after
        ):
            item.score = 0
    scored = [item for item in form.items if item.HasField("score")]
    total, possible, most = (
        sum(i.score for i in scored),
        sum(i.maximum for i in scored),
        sum(i.maximum for i in form.items),
    )
    finding = Finding(side=side, value=total, better=Better.BETTER_HIGHER, headline=True)
    finding.exhibits.append(Exhibit(title=f"The {side} side, item by item", form=form))
    estimates = sum(item.HasField("estimate") and not item.by_examiner for item in scored)
    unconfirmed = f" Estimates that the examiner has yet to confirm: {estimates}." * bool(estimates)
    if len(scored) == len(form.items):
        finding.code, finding.title = f"{form.code}_total", f"{form.name}: total"
        finding.range.CopyFrom(Interval(high=most))
        for band in (band for band in form.bands if total >= band.from_total):
            finding.label = band.label
        named = f", {finding.label}" * bool(finding.label)
        finding.evidence = f"{form.name}, {side}: {total} of {most}{named}.{unconfirmed}"
        return finding
    finding.code, finding.title = f"{form.code}_subtotal", f"{form.name}: subtotal"
    if not scored:
        finding.ClearField("value")
        finding.MergeFrom(abstain(finding.code, "no_item_scored", f"{form.name}, {side}: no item could be scored."))
        return finding
    finding.range.CopyFrom(Interval(high=possible))
    finding.evidence = (
        f"{form.name}, {side}: {total} of {possible} on the {len(scored)} of {len(form.items)} items scored so far. "
        f"The total of {most} could be from {total} to {total + most - possible}.{unconfirmed}"
    )
    return finding


def signed(finding: Finding) -> Finding:
    """With the finding's model as the author of each estimate on its forms that names none."""
    for item in (item for exhibit in finding.exhibits for item in exhibit.form.items):
        if item.HasField("estimate") and not item.author:
            item.author = finding.model
    return finding


def reviewed(assessment: Assessment, entries: Sequence[Entered], examiner: str) -> Assessment:
    """With these scores in place of those that their items had. An entry that changes nothing keeps its author."""
    if not (examiner := " ".join(examiner.split())):
        raise BadRequest("The examiner has no name. Give one, since each score records who gave it.")
    result = deepcopy(assessment)
    sheets, added = forms_of(result), []
    for entry in entries:
        sheet, item = _place_of(entry, sheets)
        if not (item.by_examiner and (item.score, item.remark) == (entry.score, entry.remark)):
            item.score, item.remark, item.author, item.by_examiner = entry.score, entry.remark, examiner, True
            added.append(_examiners(sheet, item))
    for sheet in sheets:
        _check_order(sheet.exhibits[0].form)
        model, version = sheet.model, sheet.model_version
        sheet.CopyFrom(totalled(sheet.exhibits[0].form, sheet.side))
        sheet.model, sheet.model_version = model, version
    # Each item has one finding, so that nobody adds up a score and the one that overruled it.
    stale = {(f.code, f.side, f.item) for f in added} | {
        (f"{s.exhibits[0].form.code}_change", s.side, "") for s in sheets
    }
    kept = [deepcopy(f) for f in result.findings if (f.code, f.side, f.item) not in stale]
    result.ClearField("findings")
    result.findings.extend([*kept, *added])
    return result


def with_change(assessment: Assessment, earlier: Assessment) -> Assessment:
    """With the change in each total since an earlier visit. Subtotals are never compared."""
    if assessment.patient != earlier.patient:
        raise BadRequest("The earlier visit has another patient reference. Give one of the same patient.")
    result = deepcopy(assessment)
    before = {(finding.code, finding.side): finding for finding in forms_of(earlier)}
    for sheet in forms_of(assessment):
        form = sheet.exhibits[0].form
        if sheet.code == f"{form.code}_total" and (sheet.code, sheet.side) in before:
            change = sheet.value - before[sheet.code, sheet.side].value
            finding = Finding(code=f"{form.code}_change", value=change, evidence=change_in_words(form, change))
        else:
            finding = abstain(
                f"{form.code}_change", "incomplete", "No change is shown until both visits' forms are complete."
            )
        finding.MergeFrom(Finding(model=sheet.model, model_version=sheet.model_version, side=sheet.side, headline=True))
        finding.title = f"{form.name}: change"
        result.findings.append(finding)
    return result


def change_in_words(form: ScoredForm, change: float) -> str:
    least = sorted(form.meaningful_changes.items(), key=lambda each: each[1])
    reached, missed = (
        [f"{whom} ({points:g})" for whom, points in least if (abs(change) >= points) == way] for way in (True, False)
    )
    verdicts = (
        f"reaches the meaningful change for {', '.join(reached)}" * bool(reached),
        f"is less than {'that' if reached else 'the meaningful change'} for {', '.join(missed)}" * bool(missed),
    )
    return f"The total has changed by {change:+g}." + f" That {', and '.join(filter(None, verdicts))}." * bool(least)


def _place_of(entry: Entered, sheets: Sequence[Finding]) -> tuple[Finding, ScoredForm.Item]:
    found = [
        (s, item)
        for s in sheets
        if entry.side in ("", s.side)
        for item in s.exhibits[0].form.items
        if item.id == entry.item
    ]
    if len(found) > 1:
        raise BadRequest(f"Both sides have an item {entry.item}. Say which side the score is for.")
    if not found:
        raise BadRequest(
            f"The assessment has no item {entry.item[:20]!r}{f' for the {entry.side} side' * bool(entry.side)}."
        )
    sheet, item = found[0]
    if entry.score not in (allowed := [score for score in range(item.maximum + 1) if score not in item.unused_scores]):
        raise BadRequest(f"Item {item.id} cannot score {entry.score}. Give {' or '.join(map(str, allowed))}.")
    return sheet, item


def _check_order(form: ScoredForm) -> None:
    items = {item.id: item for item in form.items}
    for item in (item for item in form.items if item.by_examiner and item.score):
        if short := [o for o in item.only_after if items[o].HasField("score") and items[o].score < items[o].maximum]:
            raise BadRequest(
                f"Item {item.id} counts only when item {short[0]} has its full score. Give it 0, or correct that."
            )


def _examiners(sheet: Finding, item: ScoredForm.Item) -> Finding:
    return Finding(
        model=f"{EXAMINER} {item.author}",
        code=f"{sheet.exhibits[0].form.code}_item",
        title=f"{sheet.exhibits[0].form.name}: items",
        side=sheet.side,
        item=item.id,
        value=item.score,
        range=Interval(high=item.maximum),
        better=Better.BETTER_HIGHER,
        evidence=f"{item.name}: scored by the examiner. {item.remark}".strip(),
    )
