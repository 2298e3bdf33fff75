"""How a scorer of a form's items agrees with the examiner, on people whom it never saw."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from rehabscope.formats.tables import write_table
from rehabscope.joints import SIDES, opposite
from rehabscope.services import OnProgress
from rehabscope_lab.charts import draw_confusion, titled
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.confusion import NO_ANSWER, Guess, commonest, summarise
from rehabscope_lab.listing import Entry, Listing, Wants
from rehabscope_lab.plan import VIEWS, Plan
from rehabscope_lab.recipe import Recipe
from rehabscope_lab.results import Comparison, Evaluation, Sheet, grouped, plain, shown
from rehabscope_lab.rivals import by_fold, rivals
from rehabscope_lab.trial import Heard, hear

_RARE = 5  # clips of one score
_COLUMNS = 4  # of pictures
# The BIONICS paper's groups, as its Table 2 names them.
GROUPS = {
    "Flexor synergy": ("5", "7", "8"),
    "Extensor synergy": ("9", "10", "11"),
    "Mixed synergies": ("13", "14"),
    "Low synergy": ("15", "16", "17"),
    "Wrist": ("20", "22", "23"),
    "Hand": ("24", "25"),
    "Coordination": ("31", "32", "33"),
}


def _itemised(entry: Entry, listing: Listing) -> Entry | None:
    """A public data set has no items. Each movement's correctness stands in for one."""
    if listing.mendable or "correctness" not in entry.classes:
        return replace(entry, parts=entry.items) if entry.items else None
    return replace(entry, parts={entry.classes["movement"]: float(entry.classes["correctness"] == "correct")})


WANTS = Wants(("exercise", "side"), _itemised, "No recording has a scored item. Add columns such as 'item 13'.")


@dataclass(frozen=True)
class Scored(Guess):
    item: str
    side: str
    visit: str
    unaffected: bool
    second_rater: str  # empty where there is none


@dataclass(frozen=True, eq=False)
class ItemEvaluation(Evaluation):
    guesses: list[Scored]

    @property
    def recorded(self) -> list[Scored]:
        return [guess for guess in self.guesses if guess.view == "recorded"]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        views = {
            view: {
                item: self._item(own)
                for item, own in sorted(grouped(rows, lambda g: g.item).items(), key=lambda i: i[0].zfill(2))
            }
            for view, rows in grouped(self.guesses, lambda guess: guess.view).items()
        }
        better = [item for item, own in views["recorded"].items() if own["gain"]["low"] > 0]
        return {
            "protocol": self.plan.protocol,
            "shuffled": False,
            "proven": bool(better) and self.plan.protocol == "person",
            "proven_items": better,
            "mean_accuracy": {
                view: plain(fmean(i["accuracy"]["value"] for i in own.values())) for view, own in views.items()
            },
            "views": views,
            "groups": {name: figures for name, items in GROUPS.items() if (figures := _group(self.recorded, items))},
        }

    def _item(self, guesses: Sequence[Scored]) -> dict[str, Any]:
        counts = Counter(guess.truth for guess in guesses if guess.repeat == 1)
        unaffected = [guess.answer == guess.truth for guess in guesses if guess.unaffected]
        rated_twice = [
            replace(g, answer=g.second_rater, probabilities={}) for g in guesses if g.second_rater and g.repeat == 1
        ]
        possible = map(str, range(round(self.cohort.scale[1]) + 1))
        return summarise(guesses, self.plan.seed) | {
            "rare_scores": {score: counts[score] for score in possible if counts[score] < _RARE},
            "unaffected_accuracy": plain(fmean(unaffected)) if unaffected else None,
            "raters_kappa": summarise(rated_twice, self.plan.seed)["kappa"] if rated_twice else None,
        }

    def figures(self) -> dict[str, Any]:
        return {"metrics": self.metrics}

    def sheets(self) -> Iterator[Sheet]:
        columns = ("Item", "Accuracy", "Commonest", "AUROC", "Kappa", "Unaffected", "Raters' kappa", "Abstained")
        for view, items in self.metrics["views"].items():
            rows = [
                [
                    item,
                    shown(own["accuracy"], ".0%"),
                    *(
                        shown(own[name] and own[name]["value"], form)
                        for name, form in (("baseline_accuracy", ".0%"), ("auroc", ".2f"), ("kappa", ".2f"))
                    ),
                    shown(own["unaffected_accuracy"], ".0%"),
                    shown(own["raters_kappa"] and own["raters_kappa"]["value"]),
                    f"{own['abstained']:.0%}",
                ]
                for item, own in items.items()
            ]
            note = f"Mean accuracy {self.metrics['mean_accuracy'][view]:.1%}. An abstention counts as wrong."
            yield Sheet(f"Items, {VIEWS[view]}{self.marks}", columns, rows, note)
        for item, own in self.metrics["views"]["recorded"].items():
            if rare := ", ".join(f"{count} scored {score}" for score, count in own["rare_scores"].items()):
                yield Sheet(note=f"Item {item} has too few clips to learn or judge a score: {rare}.")
        if groups := self.metrics["groups"]:
            rows = [[name, own["arms"], shown(own["r_squared"]), shown(own["rmse"])] for name, own in groups.items()]
            yield Sheet(f"Sums of each group's items{self.marks}", ("Group", "Arms", "R²", "RMSE"), rows)

    def write_details(self, folder: Path) -> None:
        columns = [field.name for field in fields(Scored) if field.name != "probabilities"]
        write_table(folder / "predictions.csv", columns, map(asdict, self.guesses))
        items = self.metrics["views"]["recorded"]
        across, down = min(len(items), _COLUMNS), -(-len(items) // _COLUMNS)
        figure = titled(self.title, max(2.6 * across, 5), 2.7 * down + 0.6)
        for number, (item, own) in enumerate(items.items(), 1):
            axes = figure.add_subplot(down, across, number)
            draw_confusion(axes, **own["confusion"])
            axes.set_title(f"Item {item}", fontsize=9, parse_math=False)
        figure.savefig(folder / "confusion.png", dpi=110)


def evaluate(recipe: Recipe, cohort: Cohort, plan: Plan, jobs: int, on_progress: OnProgress) -> ItemEvaluation:
    heard = hear(recipe, cohort, cohort.samples, plan, jobs, on_progress, together=False)
    baselines = {fold: _baselines(cohort, fold.test) for fold in {each.fold for each in heard}}
    return ItemEvaluation(
        recipe, cohort, plan, [g for each in heard for g in _guesses(cohort, each, baselines[each.fold])]
    )


def compare(evaluations: Sequence[ItemEvaluation]) -> Comparison:
    first = evaluations[0]
    return rivals(
        first.plan.in_words(first.recipe), {e.recipe.trainable.name: by_fold(e.recorded) for e in evaluations}
    )


def _baselines(cohort: Cohort, held_out: Sequence[int]) -> dict[str, str]:
    places = set(range(len(cohort.samples))) - set(held_out)
    scores = grouped((part for place in places for part in cohort.samples[place].parts.items()), lambda part: part[0])
    return {item: commonest([f"{score:g}" for _, score in own]) for item, own in scores.items()}


def _guesses(cohort: Cohort, heard: Heard, baselines: dict[str, str]) -> Iterator[Scored]:
    (place,) = heard.places
    entry, sample = cohort.originals[place].entry, cohort.samples[place]
    side = sample.performance.set.side
    for item, score in sample.parts.items():
        # A movement of both arms is as good as its worse arm.
        said = min(
            (f for f in heard.findings if f.item == item and f.HasField("value")), key=lambda f: f.value, default=None
        )
        yield Scored(
            heard.view,
            heard.fold.repeat,
            heard.fold.number,
            entry.person,
            entry.place,
            f"{score:g}",
            f"{said.value:g}" if said else NO_ANSWER,
            baselines.get(item, ""),
            dict(said.probabilities) if said else {},
            item,
            side,
            sample.visit,
            side in SIDES and entry.classes.get("affected_side") == opposite(side),
            f"{entry.second_items[item]:g}" if item in entry.second_items else "",
        )


def _group(guesses: Sequence[Scored], items: Sequence[str]) -> dict[str, Any] | None:
    """Over the arms of which a visit has every one of the group's items that the cohort has. The best clip counts."""
    own = [guess for guess in guesses if guess.item in items and guess.answer != NO_ANSWER]
    sums = []
    for arm in grouped(own, lambda guess: (guess.repeat, guess.person, guess.visit, guess.side)).values():
        if len(by_item := grouped(arm, lambda guess: guess.item)) == len({guess.item for guess in own}):
            sums.append(
                np.sum(
                    [np.max([(int(g.truth), int(g.answer)) for g in each], axis=0) for each in by_item.values()], axis=0
                )
            )
    if len(sums) < 3:
        return None
    truth, answer = np.transpose(sums)
    fit = np.corrcoef(truth, answer)[0, 1] ** 2 if np.ptp(truth) and np.ptp(answer) else np.nan  # of the paper's line
    return {"arms": len(sums), "r_squared": plain(fit), "rmse": plain(np.sqrt(np.mean((truth - answer) ** 2)))}
