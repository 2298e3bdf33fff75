"""How a cohort is split for an evaluation, and in which views its held-out people are shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from rehabscope.errors import BadRequest
from rehabscope.plugin import Performance
from rehabscope.training import PaperProtocol, Sample
from rehabscope_lab import splits
from rehabscope_lab.augmentation import Original
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.recipe import Recipe

VIEWS = {"recorded": "as recorded", "frontal": "as a frontal 2D projection", "camera": "through a simulated camera"}
_COPY_FOR = {"frontal": "frontal", "camera": "camera:1000000"}  # a draw that no trainer asks for


@dataclass(frozen=True)
class Plan:
    protocol: str = "person"  # or "paper", which brings its own folds
    folds: int = 5
    repeats: int = 1
    seed: int = 0
    views: tuple[str, ...] = ()  # besides "recorded"
    shuffled: bool = False

    def __post_init__(self) -> None:
        if self.protocol not in ("person", "paper"):
            raise BadRequest("The protocol must be person or paper.")
        if self.folds < 2 or self.repeats < 1:
            raise BadRequest("An evaluation needs --folds of at least 2 and --repeats of at least 1.")
        if not set(self.views) <= VIEWS.keys():
            raise BadRequest("The view must be recorded, frontal or camera.")

    def paper(self, recipe: Recipe) -> PaperProtocol | None:
        """The paper's split, if that is the one to follow."""
        if self.protocol != "paper":
            return None
        if not (paper := recipe.trainable.trainer().paper):
            raise BadRequest(f"The model {recipe.trainable.name} follows no paper. Leave out --protocol.")
        return paper

    def least_people(self, recipe: Recipe) -> int:
        return max(paper.folds, 2) if (paper := self.paper(recipe)) else self.folds

    def in_words(self, recipe: Recipe) -> str:
        if paper := self.paper(recipe):
            split = f"PAPER'S PROTOCOL, not split by person: {paper.description.rstrip('.')}"
        else:
            split = f"Split by person into {self.folds} folds"
        times = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return f"{'LABELS SHUFFLED by person. ' if self.shuffled else ''}{split}{times}; seed {self.seed}."

    @property
    def seeds(self) -> dict[int, int]:
        """By repeat."""
        return {repeat: self.seed + repeat - 1 for repeat in range(1, self.repeats + 1)}

    def split(self, recipe: Recipe, samples: Sequence[Sample], cohort: Cohort) -> list[splits.Fold]:
        paper = self.paper(recipe)
        return [
            splits.Fold(repeat, number, seed, test)
            for repeat, seed in self.seeds.items()
            for number, test in enumerate(
                splits.as_in_paper(samples, paper, seed)
                if paper
                else splits.by_person(samples, cohort.patients, self.folds, seed),
                1,
            )
        ]

    def shown(self, original: Original) -> dict[str, Performance | None]:
        """A recording in each view that applies to it. None where the view left nothing to measure."""
        others = [view for view in _COPY_FOR if view in self.views and _has_depth(original)]
        return {"recorded": original.performance, **{view: original.copy(_COPY_FOR[view]) for view in others}}

    def check_views(self, cohort: Cohort) -> None:
        if set(self.views) - {"recorded"} and not any(map(_has_depth, cohort.originals)):
            raise BadRequest(
                "Other views are made from a depth sensor's recordings, and there are none. Leave out --view."
            )


def _has_depth(original: Original) -> bool:
    return original.performance.recording.capture.depth_measured
