"""From the joints' verdicts to the visit's: abnormality rates, the affected side and what to practise."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from rehabscope.angles import sides_of
from rehabscope.findings import abstain
from rehabscope.joints import SIDES, opposite
from rehabscope.plugin import Performance, about
from rehabscope.v1 import Better, BodyMap, Exercise, Exhibit, Finding, Interval, Mark, Table
from rehabscope_anomaly.sides.pairing import limb_of
from rehabscope_anomaly.verdicts import NO_REFERENCE, RANGE_NOT_JUDGED, Judgement, Unjudged, Verdict

_MARKS = {"normal": Mark.MARK_NORMAL, "borderline": Mark.MARK_BORDERLINE, "abnormal": Mark.MARK_ABNORMAL}
_PLAINLY_WORSE = 1.5  # times the other side's greatest severity, where both have an abnormal joint
# The abnormality paper's, from its section 3.2. Any other exercise brings its own.
_ADVICE = {
    "shoulder_press": "Strengthen shoulder flexion and abduction, and train the shoulder's control with assisted "
    "raises and circles.",
    "chest_press": "Strengthen the shoulder flexors and the elbow extensors.",
    "arm_curl": "Practise bending the elbow, to bring in the biceps.",
}


def findings_of(
    judgement: Judgement, performances: Sequence[Performance], declared: str, by_rate: bool
) -> Iterator[Finding]:
    """`by_rate` names the side as the paper does: the arm with the higher rate, by however little."""
    verdicts, unjudged = judgement.verdicts, list(judgement.unjudged)
    side = _affected_side(verdicts, declared, by_rate) or _no_side(verdicts, unjudged, performances)
    if short := [each for each in unjudged if each.abstention.reason == RANGE_NOT_JUDGED]:
        side.evidence = " ".join([side.evidence, *dict.fromkeys(u.why for u in short), short[0].abstention.advice])
    compared = {verdict.performance for verdict in verdicts}
    if alone := [u.performance for u in unjudged if u.abstention.reason == NO_REFERENCE and u.performance in compared]:
        names = ", ".join(dict.fromkeys(each.set.exercise.name.lower() for each in alone))
        side.evidence += f" With no healthy reference ({names}), “normal” means only no worse than the other side."
    if verdicts:
        side.exhibits.extend([_body_map(verdicts, unjudged), *judgement.exhibits])
    yield side
    yield from _priorities(verdicts)
    for (performance, arm), own in _by_limb(verdicts).items():
        yield _rate_finding(
            own, [Exhibit(title=t, curve=c) for t, c in filter(None, [judgement.curves.get((performance, arm))])]
        )
    yield from (verdict.finding() for verdict in verdicts)
    yield from (each.finding() for each in unjudged if each.why != side.evidence or each.joint)


def _by_limb(verdicts: Sequence[Verdict]) -> dict[tuple[Performance, str], list[Verdict]]:
    limbs = defaultdict(list)
    for verdict in verdicts:
        limbs[verdict.performance, verdict.side].append(verdict)
    return limbs


def _rate(verdicts: Sequence[Verdict]) -> float:
    """The paper's equation 6, in percent, with each phase of a joint counted on its own. Of several sets, the mean."""
    return 100 * fmean(fmean(v.label == "abnormal" for v in own) for own in _by_limb(verdicts).values())


def _rate_finding(verdicts: Sequence[Verdict], exhibits: Sequence[Exhibit]) -> Finding:
    abnormal, first = sum(verdict.label == "abnormal" for verdict in verdicts), verdicts[0]
    finding = Finding(code="abnormality_rate", side=first.side, value=_rate(verdicts), unit="%", exhibits=exhibits)
    finding.range.CopyFrom(Interval(high=100))
    finding.better = Better.BETTER_LOWER
    counted = "verdicts, one for each joint in each phase" if first.phase else "joints"
    finding.evidence = f"Abnormal: {abnormal} of {len(verdicts)} {counted}."
    return about(finding, first.performance)


def _affected_side(verdicts: Sequence[Verdict], declared: str, by_rate: bool) -> Finding | None:
    """None unless both sides were seen on their own, or the side was given."""
    arms = {side: [v for v in verdicts if v.side == side and v.alone] for side in SIDES}
    label, evidence = "", "The sides were not compared."
    if all(arms.values()):
        limbs = {limb_of(verdict.performance.set.exercise) for own in arms.values() for verdict in own}
        label, evidence = _worse_side(arms, limbs.pop() if len(limbs) == 1 else "side", by_rate)
    elif not declared:
        return None
    elif causes := _causes(verdicts, "abnormal"):
        evidence = causes
    if declared:
        stated = "Both sides were" if declared == "both" else f"The {declared} side was"
        question = " Is the video a mirror image, as from a selfie camera? If so, assess it again with --mirrored."
        evidence = f"{stated} given as affected. {evidence}{question if label == opposite(declared) else ''}"
    return Finding(code="affected_side", label=declared or label, evidence=evidence, headline=True)


def _worse_side(arms: dict[str, list[Verdict]], limb: str, by_rate: bool) -> tuple[str, str]:
    every = [verdict for own in arms.values() for verdict in own]
    if not (causes := _causes(every, "abnormal")):
        near = _causes(every, "borderline")
        return (
            "none",
            f"There is no clear difference between the left and the right {limb}.{f' Borderline: {near}' * bool(near)}",
        )
    burden = {
        side: _rate(own) if by_rate else max((v.severity for v in own if v.label == "abnormal"), default=0)
        for side, own in arms.items()
    }
    worse = max(SIDES, key=burden.__getitem__)
    if burden[worse] > (1 if by_rate else _PLAINLY_WORSE) * burden[opposite(worse)]:
        return worse, f"The {worse} {limb} does worse than the other. {causes}"
    return "none", f"Both sides have abnormal joints, and neither is plainly the worse. {causes}"


def _causes(verdicts: Sequence[Verdict], label: str) -> str:
    """Of the three gravest joints."""
    worst = [verdict for verdict in reversed(_gravest(verdicts).values()) if verdict.label == label]
    worst.sort(key=lambda verdict: -verdict.severity)
    return " ".join(f"The {f'{v.side} {v.joint}'.strip()} {v.faults[0].words}." for v in worst[:3])


def _gravest(verdicts: Sequence[Verdict]) -> dict[str, Verdict]:
    """Each joint's worst verdict of the visit."""
    return {f"{v.side}_{v.joint}".strip("_"): v for v in sorted(verdicts, key=lambda verdict: verdict.gravity)}


def _no_side(verdicts: Sequence[Verdict], unjudged: list[Unjudged], performances: Sequence[Performance]) -> Finding:
    if all(sides_of(performance.set.exercise.angles[0]) != SIDES for performance in performances):
        finding = abstain("affected_side", "no_sides", "An exercise of the trunk has no sides to compare.")
    elif whole := [each for each in unjudged if not each.joint and each.abstention.reason != "no_reference"]:
        finding = Finding(code="affected_side", evidence=whole[0].why, abstention=whole[0].abstention, headline=True)
    elif any(not verdict.alone for verdict in verdicts):
        why = "One hand seems to have helped the other, so neither arm was seen on its own."
        finding = abstain("affected_side", "helped", why, "Film again with the hands apart.", headline=True)
    else:
        limb = limb_of(performances[0].set.exercise)
        why = f"The {limb}s were not compared, since they could not both be measured."
        advice = f"Film from the front, with both {limb}s plainly in view throughout."
        finding = abstain("affected_side", "side_not_measured", why, advice, headline=True)
    if causes := _causes(verdicts, "abnormal"):
        finding.evidence, finding.headline = f"{causes} {finding.evidence}", True
    return finding


def _body_map(verdicts: Sequence[Verdict], unjudged: Sequence[Unjudged]) -> Exhibit:
    marks = {f"{u.side}_{u.joint}": (Mark.MARK_UNSPECIFIED, u.why) for u in unjudged if u.side and u.joint}
    marks |= {name: (_MARKS[verdict.label], verdict.evidence) for name, verdict in _gravest(verdicts).items()}
    joints = [BodyMap.Joint(name=name, mark=mark, note=note) for name, (mark, note) in sorted(marks.items())]
    return Exhibit(title="Each joint's worst verdict", body_map=BodyMap(joints=joints))


def _priorities(verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    """The exercises by their worse side's rate, and then by severity."""
    needs: list[tuple[float, float, Exercise, dict[str, float]]] = []
    for exercise in {v.performance.set.exercise.id: v.performance.set.exercise for v in verdicts}.values():
        own = [verdict for verdict in verdicts if verdict.performance.set.exercise.id == exercise.id]
        rates = {side: _rate([v for v in own if v.side == side]) for side in sorted({v.side for v in own})}
        needs.append((max(rates.values()), max(verdict.severity for verdict in own), exercise, rates))
    needs.sort(key=lambda need: need[:2], reverse=True)
    if not (needs and needs[0][0]):
        return
    rows = [
        Table.Row(
            cells=[
                exercise.name,
                ", ".join(f"{side} {rate:.0f}%".strip() for side, rate in rates.items()),
                _ADVICE.get(exercise.id, exercise.advice) if most else "Nothing abnormal was found.",
            ]
        )
        for most, _, exercise, rates in needs
    ]
    table = Table(columns=["Exercise", "Abnormality rate", "Advice"], rows=rows)
    evidence = f"{rows[0].cells[0]} needs {'the most ' * (len(rows) > 1)}work. {rows[0].cells[2]}"
    exhibit = Exhibit(title="Exercises by need", table=table)
    yield Finding(
        code="exercise_priority", label=needs[0][2].id, evidence=evidence, exhibits=[exhibit] * (len(rows) > 1)
    )
