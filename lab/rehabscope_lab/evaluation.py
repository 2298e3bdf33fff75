"""The tasks that a model can learn, and the evaluation of one or several kinds of model on the same folds."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rehabscope.errors import BadRequest
from rehabscope.services import OnProgress, ignore, share_of
from rehabscope.training import Sample
from rehabscope_lab.classes import evaluation as classes
from rehabscope_lab.classes import targets
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.items import evaluation as items
from rehabscope_lab.listing import SCORES, Wants
from rehabscope_lab.plan import Plan
from rehabscope_lab.recipe import Recipe
from rehabscope_lab.references import evaluation as references
from rehabscope_lab.results import FORMAT_VERSION, Comparison, Evaluation
from rehabscope_lab.scores import evaluation as scores


@dataclass(frozen=True)
class Task:
    wants: Callable[[Recipe], Wants]
    evaluate: Callable[[Recipe, Cohort, Plan, int, OnProgress], Evaluation]
    test: str = "beat a constant on unseen people"  # what a model must do to be a default
    teaching: Callable[[Cohort], list[Sample]] = lambda cohort: cohort.samples  # the samples that may be trained on
    compare: Callable[[Sequence[Any]], Comparison] = lambda evaluations: Comparison()


_TASKS = {
    "score": Task(lambda recipe: SCORES, scores.evaluate),
    "reference": Task(
        lambda recipe: references.WANTS,
        references.evaluate,
        "leave unseen healthy people unflagged",
        references.healthy_samples,
        references.compare,
    ),
    "items": Task(lambda recipe: items.WANTS, items.evaluate, compare=items.compare),
    "classes": Task(targets.wants, classes.evaluate, compare=classes.compare),
}


@dataclass(frozen=True)
class Study:
    evaluations: Sequence[Evaluation]
    comparison: Comparison

    def to_json(self) -> str:
        summaries = [evaluation.summary() for evaluation in self.evaluations]
        several = {"format_version": FORMAT_VERSION, "models": summaries, "comparison": self.comparison.figures}
        return json.dumps(several if summaries[1:] else summaries[0], indent=2, ensure_ascii=False, allow_nan=False)

    def write(self, folder: Path) -> None:
        """Of several kinds, each gets a folder of its own."""
        (folder / "evaluation.json").write_text(self.to_json() + "\n", encoding="utf-8")
        if len(self.evaluations) == 1:
            self.evaluations[0].write_details(folder)
            return
        for evaluation in self.evaluations:
            (own := folder / evaluation.recipe.trainable.name).mkdir()
            Study([evaluation], Comparison()).write(own)
        if self.comparison.draw:
            self.comparison.draw(folder / "comparison.png")


def task_of(recipe: Recipe) -> Task:
    if recipe.trainable.task not in _TASKS:
        raise BadRequest(f"The model {recipe.trainable.name} names a task that is not known. Upgrade rehabscope.")
    return _TASKS[recipe.trainable.task]


def evaluate(recipe: Recipe, cohort: Cohort, plan: Plan, jobs: int = 1, on_progress: OnProgress = ignore) -> Evaluation:
    plan.paper(recipe)  # refused here, if there is none
    plan.check_views(cohort)
    return task_of(recipe).evaluate(recipe, cohort.with_copies(recipe.augmentations), plan, jobs, on_progress)


def study(
    recipes: Sequence[Recipe], cohort: Cohort, plan: Plan, jobs: int = 1, on_progress: OnProgress = ignore
) -> Study:
    evaluations = [
        evaluate(recipe, cohort, plan, jobs, share_of(on_progress, number, len(recipes)))
        for number, recipe in enumerate(recipes, 1)
    ]
    return Study(evaluations, task_of(recipes[0]).compare(evaluations) if evaluations[1:] else Comparison())
