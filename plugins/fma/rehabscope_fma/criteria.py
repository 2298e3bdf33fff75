"""The default scorer: the best attempt at each item by the form's criteria, and the sheet of all 33."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rehabscope.cards import Card
from rehabscope.findings import abstain
from rehabscope.joints import opposite
from rehabscope.plugin import Performance, about
from rehabscope.v1 import Finding, ModelInfo, Needs
from rehabscope_fma.definitions import items_by_exercise, movements
from rehabscope_fma.learned import KINDS, LearnedModel
from rehabscope_fma.sheet import CODE, FAMILY, best_of, item_finding, sheets


@dataclass(frozen=True)
class Criteria:
    adopted: tuple[LearnedModel, ...] = ()

    @property
    def info(self) -> ModelInfo:
        return ModelInfo(
            name="fma_criteria",
            family=FAMILY,
            version="1",
            summary="Estimates 19 Fugl-Meyer items of the upper extremity by the form's criteria.",
            default=True,
            needs=Needs(exercises=items_by_exercise()),
            default_exercises=[movement.id for movement in movements()],
        )

    def adopting(self, folder: Path, card: Card) -> Criteria | None:
        return replace(self, adopted=(*self.adopted, LearnedModel(folder, card))) if card.kind in KINDS else None

    def score(self, performances: Sequence[Performance], affected_side: str) -> Iterator[Finding]:
        found = [
            finding for performance in performances for finding in self._items(performance, performances, affected_side)
        ]
        items = best_of(found)
        yield from sheets(items, affected_side)
        yield from items

    def _items(self, performance: Performance, visit: Sequence[Performance], affected_side: str) -> Iterator[Finding]:
        from rehabscope_fma.clips import clips_of
        from rehabscope_fma.rules import results_of
        from rehabscope_fma.rules.grading import NotScored

        if not (clips := clips_of(performance, affected_side)):
            why = "Neither arm was seen to move, and nobody said which was tested."
            yield about(
                abstain(
                    CODE, "side_not_given", why, "Give --side, or put left or right in the clip's name.", headline=True
                ),
                performance,
            )
        for clip in clips:
            # Unless told, either arm may be the affected one. A weak arm is no yardstick, and lowers none.
            others = [
                other
                for each in visit
                for other in clips_of(each, affected_side)
                if other.side == opposite(clip.side)
                and affected_side in ("", clip.side)
                and other.exercise.id == clip.exercise.id
            ]
            attempts = defaultdict(list)
            for result in results_of(clip, others):
                attempts[result.item].append(result)
            for item, results in attempts.items():
                scores = [result for result in results if not isinstance(result, NotScored)]
                if scores:
                    best = max(scores, key=lambda score: (score.value, not score.close_call, score.margin))
                    evidence = f"{best.evidence}.{f' The best of {len(scores)} attempts.' * (len(scores) > 1)}"
                    learned = [
                        found for model in self.adopted for found in model.proven_items(clip) if found.item == item
                    ]
                    finding = learned[-1] if learned else item_finding(item, best.value, evidence, best.close_call)
                else:
                    first = next(result for result in results if isinstance(result, NotScored))
                    finding = item_finding(item, None, first.why)
                    finding.abstention.reason, finding.abstention.advice = first.reason, first.advice
                finding.side = clip.side
                yield about(finding, performance)
