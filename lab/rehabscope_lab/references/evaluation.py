"""How a reference that was fitted on healthy people judges those whom it never saw."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

from rehabscope.errors import BadRequest
from rehabscope.formats.tables import write_table
from rehabscope.joints import SIDES
from rehabscope.services import OnProgress
from rehabscope.training import Sample
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.listing import HEALTHY, Wants
from rehabscope_lab.plan import VIEWS, Plan
from rehabscope_lab.recipe import Recipe
from rehabscope_lab.references import clinical, flags
from rehabscope_lab.references.plots import plot_clinical, plot_severities
from rehabscope_lab.results import Comparison, Evaluation, Sheet, grouped, shown
from rehabscope_lab.trial import hear

WANTS = Wants(("exercise", "group"), lambda entry, listing: entry, "The data set has no exercise of the catalogue.")
_MOST_FLAGGED = 0.02  # of unseen healthy people's joints, for a reference to serve by default


@dataclass(frozen=True, eq=False)
class ReferenceEvaluation(Evaluation):
    rows: list[flags.Flagged]
    people: dict[str, clinical.Person]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        views = {
            view: flags.summarise(own, self.plan.seed) for view, own in grouped(self.rows, lambda r: r.view).items()
        }
        flagged = views["recorded"]["mean"]["healthy_flagged"]
        return {
            "protocol": self.plan.protocol,
            "shuffled": False,
            "proven": bool(flagged and flagged["value"] <= _MOST_FLAGGED),
            "views": views,
            "clinical": clinical.summarise(list(self.people.values())),
        }

    def figures(self) -> dict[str, Any]:
        by_view = grouped(self.rows, lambda row: row.view)
        abstentions = {view: dict(Counter(r.abstention for r in own if r.abstention)) for view, own in by_view.items()}
        return {"abstentions": abstentions, "metrics": self.metrics}

    def sheets(self) -> Iterator[Sheet]:
        yield Sheet(note="AUROC tells incorrect recordings from correct ones. In brackets is the 95% interval.")
        columns = ("Movement", "AUROC", "By duration alone", "Healthy joints flagged", "Abstained")
        for view, results in self.metrics["views"].items():
            named = [*results["movements"].items(), *[("mean", results["mean"])] * (len(results["movements"]) > 1)]
            rows = [
                [
                    name,
                    shown(o["auroc"]),
                    shown(o["duration_auroc"]),
                    shown(o["healthy_flagged"], ".1%"),
                    f"{o['abstained']:.0%}",
                ]
                for name, o in named
            ]
            yield Sheet(f"Held-out people, {VIEWS[view]}", columns, rows)
        yield from _clinical_sheets(self.metrics["clinical"])

    def write_details(self, folder: Path) -> None:
        write_table(folder / "predictions.csv", [f.name for f in fields(flags.Flagged)], map(asdict, self.rows))
        plot_severities(self.title, [row for row in self.rows if row.view == "recorded"], folder / "severities.png")
        plot_clinical(self.title, list(self.people.values()), folder / "clinical.png")


def healthy_samples(cohort: Cohort) -> list[Sample]:
    samples = [
        sample
        for sample, original in zip(cohort.samples, cohort.originals, strict=True)
        if cohort.groups.get(sample.person) == HEALTHY and original.entry.classes.get("correctness") != "incorrect"
    ]
    if not samples:
        raise BadRequest("A reference is built from healthy people, and there is none. Write healthy in 'group'.")
    return samples


def evaluate(recipe: Recipe, cohort: Cohort, plan: Plan, jobs: int, on_progress: OnProgress) -> ReferenceEvaluation:
    heard = hear(recipe, cohort, healthy_samples(cohort), plan, jobs, on_progress)
    rows = [flags.flagged(cohort, visit, place) for visit in heard for place in visit.places]
    people = clinical.people_of(cohort, [visit for visit in heard if visit.view == "recorded"])
    return ReferenceEvaluation(recipe, cohort, plan, rows, people)


def compare(evaluations: Sequence[ReferenceEvaluation]) -> Comparison:
    agreements: list[dict[str, Any]] = [
        {"models": [first.recipe.trainable.name, second.recipe.trainable.name], "side": side, **figures}
        for first, second in combinations(evaluations, 2)
        for side in SIDES
        if (figures := clinical.agreement(first.people, second.people, side))
    ]
    rows = [
        [" and ".join(a["models"]), a["side"], shown(a["wilcoxon_p"], ".2g"), _related(a["spearman"])]
        for a in agreements
    ]
    sheet = Sheet("Agreement on the patients' abnormality rates", ("Models", "Arm", "Wilcoxon p", "Spearman"), rows)
    return Comparison({"agreement": agreements}, [sheet] if rows else [])


def _clinical_sheets(figures: dict[str, Any]) -> Iterator[Sheet]:
    if arms := figures["arms"]:
        rows = [
            [
                side,
                *(f"{own[group]['mean']:.1f} ± {own[group]['sd']:.1f}" for group in ("healthy", "patients")),
                shown(own["mann_whitney_p"], ".2g"),
                shown(own["cliffs_delta"]),
            ]
            for side, own in arms.items()
        ]
        yield Sheet("Abnormality rate, %", ("Arm", "Healthy", "Patients", "Mann–Whitney p", "Cliff's delta"), rows)
    if figures["fugl_meyer"]:
        yield Sheet("The worse arm's rate against Fugl-Meyer", note=f"Pearson {_related(figures['fugl_meyer'])}")
    if sides := figures["affected_side"]:
        rows = [[truth, *counts] for truth, counts in zip(sides["truths"], sides["counts"], strict=True)]
        yield Sheet(f"Affected side: {sides['accuracy']:.0%} right", ("Truth", *sides["answers"]), rows)


def _related(correlation: dict[str, Any] | None) -> str:
    return f"{correlation['r']:.2f} (p {correlation['p']:.2g}, {correlation['people']} people)" if correlation else "–"
