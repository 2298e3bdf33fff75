"""The side comparison's verdict for each joint."""

from collections.abc import Iterator, Sequence

from rehabscope.angles import in_words, joint_of
from rehabscope.joints import SIDES, opposite
from rehabscope.plugin import Performance
from rehabscope.v1 import Abstention, Exhibit, Table
from rehabscope_anomaly.sides.differences import Difference, differences
from rehabscope_anomaly.sides.pairing import Pair, pair_up
from rehabscope_anomaly.verdicts import Judgement, Sign, Unjudged, Verdict

_QUANTITIES = {"range": "Range of {}", "held": "Greatest {}", "duration": "Time for a repetition"}
_CAUSES = {"range": "too little range", "held": "a different path", "duration": "timing"}


def compare_sides(performances: Sequence[Performance]) -> Judgement:
    pairings = list(pair_up(performances))
    compared = {pair: list(differences(pair)) for pair in pairings if isinstance(pair, Pair)}
    joints = [each for pair, found in compared.items() for each in _joints(pair, found)]
    return Judgement(
        verdicts=[each for each in joints if isinstance(each, Verdict)],
        unjudged=[each for each in (*pairings, *joints) if isinstance(each, Unjudged)],
        exhibits=[_table(compared)] if any(compared.values()) else [],
    )


def _joints(pair: Pair, found: list[Difference]) -> Iterator[Verdict | Unjudged]:
    for angle in (*pair.exercise.angles, *pair.exercise.held_angles):
        own = sorted((difference for difference in found if difference.angle == angle), key=lambda d: -d.excess)
        for side in SIDES:
            if own:
                signs = [
                    Sign(_CAUSES[d.kind], d.excess, _words(d, side), d.doubtful) for d in own if d.worse_side == side
                ]
                shown = min(own, key=lambda d: d.kind == "duration")
                reassurance = f"No worse than the {opposite(side)}: it {_words(shown, side)}."
                yield Verdict(pair.of(side), side, joint_of(angle), "", tuple(signs), reassurance)
            else:
                why = f"The {in_words(angle)} of the two sides cannot be fairly compared from this recording."
                advice = f"Film from the front, with both {pair.limb}s plainly in view throughout."
                abstention = Abstention(reason="side_not_measured", advice=advice)
                yield Unjudged(pair.of(side), why, abstention, side, joint_of(angle))


def _words(difference: Difference, side: str) -> str:
    verb = {"range": "moved through", "held": "bent to", "duration": "took"}[difference.kind]
    own, other = (_figure(difference, difference.of(each)) for each in (side, opposite(side)))
    doubt = difference.doubtful and difference.label != "normal" and side == difference.worse_side
    though = ", though the hands' paths were alike, so this may be an error of tracking" if doubt else ""
    extreme = " at its greatest" * (difference.kind == "held")
    return f"{verb} {own}{extreme}, against {other} on the {opposite(side)}{though}"


def _figure(difference: Difference, value: float) -> str:
    return f"{value:.1f} s" if difference.kind == "duration" else f"{value:.0f}°"


def _table(compared: dict[Pair, list[Difference]]) -> Exhibit:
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
    return Exhibit(title="Left against right", table=Table(columns=columns, rows=rows))
