"""A trained model that gives each set a `quality_score`. Importing and opening it cost nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from rehabscope.cards import Card, beats_baseline, outdated
from rehabscope.findings import abstain
from rehabscope.plugin import Performance, about
from rehabscope.v1 import Better, Finding, Interval, ModelInfo, Needs

if TYPE_CHECKING:
    from rehabscope.networks.scope import Scope

CODE = "quality_score"
_LEAST_RATE_HZ = 4.0  # about as often as the networks sample a set


class Scorer(Protocol):
    """The contents of a model's folder, read."""

    @property
    def scopes(self) -> Mapping[str, Scope]:
        """By exercise."""

    def judge(self, performance: Performance) -> Finding:
        """For a set within its scope: `scored(...)` with whatever the model adds, or an abstention."""


@dataclass(frozen=True)
class QualityModel:
    folder: Path
    card: Card
    summary: str
    read: Callable[[Path, Card], Scorer]
    default: bool = False  # if its card shows that it beats a constant
    same_as: Mapping[str, str] = field(default_factory=dict)  # further exercises, which its scorer takes for its own

    @property
    def info(self) -> ModelInfo:
        return ModelInfo(
            name=self.card.name,
            family="quality",
            version=self.card.version,
            summary=self.summary,
            default=self.default and beats_baseline(self.card),
            needs=Needs(exercises=[*self.card.exercises, *self.same_as], sample_rate_hz=_LEAST_RATE_HZ),
        )

    def score(self, performances: Sequence[Performance], affected_side: str) -> Iterator[Finding]:
        for performance in performances:
            yield about(self._refusal(performance) or self._scorer.judge(performance), performance)

    @cached_property
    def _scorer(self) -> Scorer:
        return self.read(self.folder, self.card)

    def _refusal(self, performance: Performance) -> Finding | None:
        exercise = self.same_as.get(performance.set.exercise.id, performance.set.exercise.id)
        if exercise not in self._scorer.scopes:
            why = f"This model knows only these exercises: {', '.join(self._scorer.scopes)}."
            return abstain(CODE, "unsupported_exercise", why)
        stale = outdated(self.card, performance.kinematics.version, CODE)
        return stale or self._scorer.scopes[exercise].refusal(performance, CODE)


def scored(value: float, card: Card, method: str, likely: Interval | None = None) -> Finding:
    """The finding for a model's output, held within the card's scale. `method` names the model in words."""
    low, high = card.scale
    value = min(max(value, low), high)
    form = ".2f" if high - low < 10 else ".0f"
    doubt = f" (likely {likely.low:{form}} to {likely.high:{form}})" if likely else ""
    return Finding(
        code=CODE,
        value=value,
        range=Interval(low=low, high=high),
        better=Better.BETTER_HIGHER,
        evidence=f"{method} estimates the quality of this set at {value:{form}} of {high:g}{doubt}.",
        uncertainty=likely,
        headline=True,
    )
