"""How often a classifier names the right class for people whom it never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sklearn.linear_model import LogisticRegression

from rehabscope.errors import BadRequest
from rehabscope.formats.tables import write_table
from rehabscope.services import OnProgress
from rehabscope.v1 import Finding
from rehabscope_lab.charts import draw_confusion, titled
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.confusion import NO_ANSWER, Guess, commonest, summarise
from rehabscope_lab.plan import VIEWS, Plan
from rehabscope_lab.recipe import Recipe
from rehabscope_lab.results import Comparison, Evaluation, Sheet, grouped, shown
from rehabscope_lab.rivals import by_fold, plot_folds, rivals
from rehabscope_lab.splits import Fold
from rehabscope_lab.trial import Heard, hear

_FIGURES = ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "baseline_accuracy")


@dataclass(frozen=True, eq=False)
class ClassEvaluation(Evaluation):
    guesses: list[Guess]  # one for each recording
    pooled: list[Guess]  # one for each visit, where the model gives one
    by_age: list[Guess]  # for those visits, from the age alone

    @property
    def recorded(self) -> list[Guess]:
        return [guess for guess in self.guesses if guess.view == "recorded"]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        views = {view: summarise(own, self.plan.seed) for view, own in grouped(self.guesses, lambda g: g.view).items()}
        return {
            "protocol": self.plan.protocol,
            "shuffled": False,
            "proven": self.plan.protocol == "person" and views["recorded"]["gain"]["low"] > 0,
            "views": views,
            "folds": by_fold(self.recorded),
            "visits": summarise(self.pooled, self.plan.seed) if self.pooled else None,
            "age_alone": summarise(self.by_age, self.plan.seed) if self.by_age else None,
        }

    def figures(self) -> dict[str, Any]:
        return {"metrics": self.metrics}

    def sheets(self) -> Iterator[Sheet]:
        named = {f"Recordings, {VIEWS[view]}": own for view, own in self.metrics["views"].items()}
        named |= {"Visits, pooled": self.metrics["visits"], "Age alone": self.metrics["age_alone"]}
        shown_here = {name: own for name, own in named.items() if own}
        words = ("Accuracy", "Balanced accuracy", "Precision", "Recall", "F1", "Commonest class")
        rows = [
            [word, *(shown(own[f], ".1%") for own in shown_here.values())]
            for word, f in zip(words, _FIGURES, strict=True)
        ]
        note = "In brackets is the 95% interval. An abstention counts as wrong."
        yield Sheet(f"Task: {self.recipe.target}{self.marks}", ("", *shown_here), rows, note)

    def write_details(self, folder: Path) -> None:
        columns = [field.name for field in fields(Guess) if field.name != "probabilities"]
        write_table(folder / "predictions.csv", columns, map(asdict, [*self.guesses, *self.pooled]))
        confusion = self.metrics["views"]["recorded"]["confusion"]
        size = 4 + 0.3 * len(confusion["answers"])
        figure = titled(self.title, size, size)
        draw_confusion(figure.subplots(), **confusion)
        figure.savefig(folder / "confusion.png", dpi=110)
        plot_folds(self.title, {self.recipe.trainable.name: self.metrics["folds"]}, folder / "folds.png")


def evaluate(recipe: Recipe, cohort: Cohort, plan: Plan, jobs: int, on_progress: OnProgress) -> ClassEvaluation:
    if len({sample.category for sample in cohort.samples}) < 2:
        raise BadRequest(f"Every recording has the same {recipe.target}. Add some of another.")
    heard = hear(recipe, cohort, cohort.samples, plan, jobs, on_progress, together=recipe.target == "condition")
    baselines = {
        fold: commonest([cohort.samples[place].category for place in set(range(len(cohort.samples))) - set(fold.test)])
        for fold in {each.fold for each in heard}
    }

    def guess(each: Heard, place: int, findings: Sequence[Finding]) -> Guess:
        entry, said = (
            cohort.originals[place].entry,
            next((f for f in findings if f.HasField("label")), Finding(label=NO_ANSWER)),
        )
        return Guess(
            each.view,
            each.fold.repeat,
            each.fold.number,
            entry.person,
            entry.place,
            entry.category,
            said.label,
            baselines[each.fold],
            dict(said.probabilities),
        )

    guesses = [guess(each, place, each.of(place)) for each in heard for place in each.places]
    whole = [(each, [f for f in each.findings if not f.recording]) for each in heard if each.view == "recorded"]
    pooled = [
        (
            each.fold,
            replace(guess(each, each.places[0], said), recording=f"visit of {cohort.samples[each.places[0]].person}"),
        )
        for each, said in whole
        if said and plan.protocol == "person"
    ]
    return ClassEvaluation(recipe, cohort, plan, guesses, [own for _, own in pooled], list(_by_age(cohort, pooled)))


def compare(evaluations: Sequence[ClassEvaluation]) -> Comparison:
    first = evaluations[0]
    return rivals(first.plan.in_words(first.recipe), {e.recipe.trainable.name: e.metrics["folds"] for e in evaluations})


def _by_age(cohort: Cohort, pooled: Sequence[tuple[Fold, Guess]]) -> Iterator[Guess]:
    """Patients are older than their controls, so a classifier may be telling only that."""
    classes = {sample.person: sample.category for sample in cohort.samples if sample.person in cohort.ages}
    for fold, own in grouped(pooled, lambda each: each[0]).items():
        trained = sorted(classes.keys() - {cohort.samples[place].person for place in fold.test})
        if len({classes[person] for person in trained}) > 1:
            model = LogisticRegression(class_weight="balanced")
            model.fit([[cohort.ages[person] / 10] for person in trained], [classes[person] for person in trained])
            for guess in (guess for _, guess in own if guess.person in classes):
                yield replace(guess, answer=str(model.predict([[cohort.ages[guess.person] / 10]])[0]), probabilities={})
