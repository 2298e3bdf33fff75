"""The findings of the side comparison: a verdict for each joint, and the affected side."""

from collections.abc import Iterator, Sequence

from rehabscope.angles import in_words, joint_of
from rehabscope.findings import abstain
from rehabscope.joints import SIDES, opposite
from rehabscope.plugin import Performance
from rehabscope.v1 import BodyMap, Exhibit, Finding, Mark, ModelInfo, Table
from rehabscope_anomaly.sides.differences import Difference, differences
from rehabscope_anomaly.sides.pairing import Pair, Unpaired, pair_up

_MARKS = {
    "": Mark.MARK_UNSPECIFIED,
    "normal": Mark.MARK_NORMAL,
    "borderline": Mark.MARK_BORDERLINE,
    "abnormal": Mark.MARK_ABNORMAL,
}
_QUANTITIES = {"range": "Range of {}", "held": "Greatest {}", "duration": "Time for a repetition"}
_Compared = dict[Pair, list[Difference]]


class SideComparison:
    info = ModelInfo(
        name="side_comparison",
        family="anomaly",
        version="1",
        summary="Compares left with right, joint by joint, and names the affected side.",
        default=True,
    )

    def score(self, performances: Sequence[Performance], affected_side: str) -> Iterator[Finding]:
        pairings = list(pair_up(performances))
        compared = {pair: list(differences(pair)) for pair in pairings if isinstance(pair, Pair)}
        unpaired = [pairing for pairing in pairings if isinstance(pairing, Unpaired)]
        joints = [finding for pair, found in compared.items() for finding in _joint_findings(pair, found)]
        verdict = _affected_side(compared, unpaired, affected_side)
        if any(compared.values()):
            verdict.exhibits.extend([_body_map(joints), _table(compared)])
        yield verdict
        yield from joints
        for pairing in unpaired:
            if not (verdict.HasField("abstention") and pairing is unpaired[0]):  # or the verdict has said it
                finding = Finding(code="joint_abnormality", evidence=pairing.why, abstention=pairing.abstention)
                yield _placed(finding, pairing.performance)


def _affected_side(compared: _Compared, unpaired: list[Unpaired], declared: str) -> Finding:
    found = sorted((d for each in compared.values() for d in each), key=lambda d: -d.excess)
    beyond = [difference for difference in found if difference.label == "abnormal"]
    sides = {difference.worse_side for difference in beyond}
    limbs = {pair.limb for pair, each in compared.items() if each}
    limb = limbs.pop() if len(limbs) == 1 else "side"
    causes = " ".join(f"The {d.worse_side} {joint_of(d.angle)} {_cause(d)}." for d in beyond[:3])
    if len(sides) == 1:
        label, evidence = beyond[0].worse_side, f"The {beyond[0].worse_side} {limb} does worse than the other. {causes}"
    elif sides:
        label, evidence = "none", f"The differences point both ways, so neither side is named. {causes}"
    elif found:
        label, evidence = "none", f"There is no clear difference between the left and the right {limb}."
        if (nearest := found[0]).label == "borderline":
            evidence += f" Borderline: the {nearest.worse_side} {joint_of(nearest.angle)} {_cause(nearest)}."
    elif declared:
        label, evidence = "", "The sides were not compared."
    else:
        return _no_comparison(compared, unpaired)
    if declared:
        stated = "Both sides were" if declared == "both" else f"The {declared} side was"
        question = " Is the video a mirror image, as from a selfie camera? If so, assess it again with --mirrored."
        evidence = f"{stated} given as affected. {evidence}{question if label == opposite(declared) else ''}"
    return Finding(code="affected_side", label=declared or label, evidence=evidence, headline=True)


def _no_comparison(compared: _Compared, unpaired: list[Unpaired]) -> Finding:
    if unpaired:
        return Finding(code="affected_side", evidence=unpaired[0].why, abstention=unpaired[0].abstention, headline=True)
    if not compared:
        return abstain("affected_side", "no_sides", "An exercise of the trunk has no sides to compare.")
    limb = next(iter(compared)).limb
    why = f"The {limb}s were not compared, since they could not both be measured."
    advice = f"Film from the front, with both {limb}s plainly in view throughout."
    return abstain("affected_side", "side_not_measured", why, advice, headline=True)


def _joint_findings(pair: Pair, found: list[Difference]) -> Iterator[Finding]:
    for angle in (*pair.exercise.angles, *pair.exercise.held_angles):
        own = sorted((difference for difference in found if difference.angle == angle), key=lambda d: -d.excess)
        for side in SIDES:
            faults = [d for d in own if d.worse_side == side and d.label != "normal"]
            if faults:
                evidence = f"It {', and '.join(map(_cause, faults))}."
                finding = Finding(code="joint_abnormality", label=faults[0].label, evidence=evidence)
            elif own:
                shown = min(own, key=lambda d: d.kind == "duration")
                evidence = f"No worse than the {opposite(side)}: it {_cause(shown, side)}."
                finding = Finding(code="joint_abnormality", label="normal", evidence=evidence)
            else:
                why = f"The {in_words(angle)} of the two sides cannot be fairly compared from this recording."
                finding = abstain("joint_abnormality", "side_not_measured", why)
            finding.side, finding.joint = side, joint_of(angle)
            yield _placed(finding, pair.of(side))


def _cause(difference: Difference, side: str = "") -> str:
    side = side or difference.worse_side
    verb = {"range": "moved through", "held": "bent to", "duration": "took"}[difference.kind]
    own, other = (_figure(difference, difference.of(each)) for each in (side, opposite(side)))
    doubt = difference.doubtful and difference.label != "normal" and side == difference.worse_side
    though = ", though the hands' paths were alike, so this may be an error of tracking" if doubt else ""
    return f"{verb} {own}, against {other} on the {opposite(side)}{though}"


def _figure(difference: Difference, value: float) -> str:
    return f"{value:.1f} s" if difference.kind == "duration" else f"{value:.0f}°"


def _placed(finding: Finding, performance: Performance) -> Finding:
    finding.recording, finding.set = performance.recording_number, performance.set_number
    return finding


def _body_map(joints: list[Finding]) -> Exhibit:
    """Each joint with its worst verdict of the visit."""
    worst = {f"{f.side}_{f.joint}": f for f in sorted(joints, key=lambda finding: _MARKS[finding.label])}
    marks = [BodyMap.Joint(name=name, mark=_MARKS[f.label], note=f.evidence) for name, f in sorted(worst.items())]
    return Exhibit(title="Each joint against the other side", body_map=BodyMap(joints=marks))


def _table(compared: _Compared) -> Exhibit:
    rows = [
        Table.Row(
            cells=[
                pair.exercise.name,
                _QUANTITIES[d.kind].format(in_words(d.angle)),
                *(_figure(d, value) for value in (d.left, d.right, d.allowed)),
            ]
        )
        for pair, found in compared.items()
        for d in found
    ]
    columns = ["Exercise", "Compared", "Left", "Right", "Difference that counts"]
    return Exhibit(title="What the comparison rests on", table=Table(columns=columns, rows=rows))
