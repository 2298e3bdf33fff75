"""The family's models: a healthy reference, the side comparison, or both. Opening one reads no weights."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rehabscope.cards import Card
from rehabscope.plugin import Performance
from rehabscope.v1 import Abstention, Finding, ModelInfo, Needs
from rehabscope_anomaly.sides.comparison import compare_sides
from rehabscope_anomaly.summary import findings_of
from rehabscope_anomaly.verdicts import NO_REFERENCE, Judgement, Unjudged, informative, merged

if TYPE_CHECKING:
    from rehabscope_anomaly.reference.judging import Detector

FAMILY = "anomaly"

_RULES = 2  # rises when the same reference gives other verdicts, so that progress starts a new baseline


class SideComparison:
    info = ModelInfo(
        name="side_comparison",
        family=FAMILY,
        version="1",
        summary="Compares left with right, joint by joint, and names the affected side.",
    )

    def score(self, performances: Sequence[Performance], affected_side: str) -> Iterator[Finding]:
        return findings_of(compare_sides(performances), performances, affected_side, by_rate=False)


@dataclass(frozen=True)
class Reference:
    """A model folder, and the function that reads its detector."""

    folder: Path
    card: Card
    read: Callable[[Path], Detector]

    def judge(self, performances: Sequence[Performance], affected_side: str) -> Judgement:
        from rehabscope_anomaly.reference.judging import judge

        return judge(self._detector, self.card, performances, affected_side)

    @cached_property
    def _detector(self) -> Detector:
        return self.read(self.folder)


@dataclass(frozen=True)
class PaperModel:
    reference: Reference
    summary: str

    @property
    def info(self) -> ModelInfo:
        card = self.reference.card
        needs = Needs(exercises=card.exercises, sample_rate_hz=5)  # to filter at 1.5 Hz
        return ModelInfo(name=card.name, family=FAMILY, version=card.version, summary=self.summary, needs=needs)

    def score(self, performances: Sequence[Performance], affected_side: str) -> Iterator[Finding]:
        return findings_of(self.reference.judge(performances, affected_side), performances, affected_side, by_rate=True)


@dataclass(frozen=True)
class Abnormality:
    """Each joint against healthy people where a reference has the exercise, and against the other side everywhere."""

    references: tuple[Reference, ...]  # of those that have an exercise, the last serves
    shipped: bool = False

    @property
    def info(self) -> ModelInfo:
        card = self.references[0].card
        return ModelInfo(
            name=card.name,
            family=FAMILY,
            version=f"{card.version}-r{_RULES}",
            summary="Holds each joint against healthy people and against the other side, and names the affected side.",
            default=self.shipped,
            needs=Needs(exercises=() if self.shipped else card.exercises),
        )

    def adopting(self, folder: Path, card: Card) -> Abnormality | None:
        own = self.references[0]
        return (
            replace(self, references=(*self.references, Reference(folder, card, own.read)))
            if card.kind == own.card.kind
            else None
        )

    def score(self, performances: Sequence[Performance], affected_side: str) -> Iterator[Finding]:
        judgement, waiting = Judgement(), list(performances)
        for reference in reversed(self.references):
            if own := [p for p in waiting if p.set.exercise.id in reference.card.exercises]:
                found = reference.judge(own, affected_side)
                judgement.verdicts += found.verdicts
                judgement.curves |= found.curves
                judgement.unjudged = [
                    each for each in judgement.unjudged if each.performance not in own
                ] + found.unjudged
                waiting = [p for p in waiting if not any(verdict.performance is p for verdict in found.verdicts)]
        compared, known = compare_sides(performances), {name for r in self.references for name in r.card.exercises}
        held = {verdict.performance for verdict in judgement.verdicts}  # the reference has said what it could not see
        compared.unjudged = [u for u in compared.unjudged if u.performance not in held or u.joint]
        verdicts = merged(judgement.verdicts, informative(compared.verdicts, judgement.verdicts))
        withheld = {v.place: v.if_normal for v in verdicts if v.if_normal and v.label == "normal"}
        judged = {(v.performance, v.side, part) for v in verdicts for part in (v.joint, "")}
        unjudged = {(u.performance, u.side, u.joint): u for u in (*judgement.unjudged, *compared.unjudged)}
        whole_sets_first = sorted(unjudged.items(), key=lambda item: bool(item[1].side))
        judgement.unjudged = [each for place, each in whole_sets_first if place not in judged]
        judgement.unjudged += withheld.values()
        judgement.unjudged += [_no_reference(p) for p in performances if p.set.exercise.id not in known]
        judgement.verdicts = [v for v in verdicts if not (v.if_normal and v.label == "normal")]
        judgement.exhibits = compared.exhibits
        return findings_of(judgement, performances, affected_side, by_rate=False)


def _no_reference(performance: Performance) -> Unjudged:
    why = "There is no healthy reference for this exercise, so a limitation that both sides share would not be seen."
    advice = "To build one, film ten or more healthy people and run `rehabscope train abnormality`."
    return Unjudged(performance, why, Abstention(reason=NO_REFERENCE, advice=advice))
