"""`rehabscope evaluate`, and what `rehabscope train` shares with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rehabscope.errors import BadRequest, NotSetUp
from rehabscope_cli import options as shared

if TYPE_CHECKING:
    from rehabscope.cards import Estimate, Scores

Kind = Annotated[str, Argument(metavar="MODEL", help="The kind of model, such as quality.")]
Dataset = Annotated[str, Option(metavar="SPEC", help="kimore:DIR, uiprmd:DIR, irds:DIR, or a CSV or xlsx manifest.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where to train; auto is CUDA if torch sees it.")]
Exercises = Annotated[list[str] | None, Option("--exercise", metavar="ID", help="Only this exercise. Repeatable.")]
Jobs = Annotated[int, Option(min=1, metavar="N", help="Fit this many folds at once.")]
Repeats = Annotated[int, Option(min=1, metavar="N", help="Split anew this many times.")]
Scale = Annotated[str, Option(metavar="LOW-HIGH", help="For a manifest: the labels that are possible.")]
Seed = Annotated[int, Option(min=0, max=2**31, metavar="N", help="Fixes the splits and the fits.")]
Settings = Annotated[list[str] | None, Option("--option", metavar="NAME=VALUE", help="A model's option. Repeatable.")]
Views = Annotated[
    list[str] | None,
    Option("--view", metavar="frontal|camera", help="Also score held-out skeletons as a camera sees them. Repeatable."),
]

_EXTRA = ("matplotlib", "sklearn", "torch")


def evaluate(
    model: Kind,
    dataset: Dataset,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write evaluation.json, predictions.csv and plots.")] = None,
    as_json: shared.Json = False,
    folds: Annotated[int | None, Option(min=2, metavar="N", help="Folds by person.  [default: 5]")] = None,
    repeats: Repeats = 1,
    seed: Seed = 0,
    exercises: Exercises = None,
    settings: Settings = None,
    views: Views = None,
    protocol: Annotated[str, Option(metavar="person|paper", help="Split by person, or as the paper did.")] = "person",
    shuffled: Annotated[bool, Option("--shuffle-labels", help="Swap labels between people, as a control.")] = False,
    scale: Scale = "",
    jobs: Jobs = 1,
    device: Device = "auto",
) -> None:
    """Measure how well a kind of model scores people that it never saw."""
    if folds and protocol == "paper":
        raise BadRequest("A paper's protocol has its own folds. Leave out --folds.")
    with train_extra():
        from rehabscope.files import staged
        from rehabscope_cli import terminal
        from rehabscope_lab import cohort, evaluation, outputs
        from rehabscope_lab.importers.manifest import parse_scale
        from rehabscope_lab.recipe import find_recipe
        from rehabscope_local import Suite

        suite, plan = Suite(), evaluation.Plan(protocol, folds or 5, repeats, seed, tuple(views or ()), shuffled)
        recipe = find_recipe(suite.plugins, model, settings or (), device)
        with staged(out, [Path(dataset)]) if out else nullcontext() as folder, terminal.progress_bar() as on_progress:
            measured = cohort.load(
                dataset,
                exercises=exercises or (),
                copies=recipe.augmentations,
                scale=parse_scale(scale),
                least_people=plan.least_people(recipe),
                suite=suite,
                on_progress=on_progress,
            )
            result = evaluation.evaluate(recipe, measured, plan, jobs, on_progress)
            if folder:
                outputs.write_outputs(result, folder)
    if as_json:
        print(outputs.to_json(result))
        return
    show_left_out(measured.left_out)
    show_evaluation(result.summary())
    if out:
        terminal.console().print(terminal.printable(f"Files: {out}"), soft_wrap=True)


@contextmanager
def train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if (package := (error.name or "").partition(".")[0]) not in _EXTRA:
            raise
        raise NotSetUp(f"Training needs {package}, which is absent. Run: pip install 'rehabscope[train]'") from None


def show_left_out(left_out: Mapping[str, str]) -> None:
    from rehabscope_cli import terminal

    for reason, count in Counter(left_out.values()).items():
        places = [place for place, own in left_out.items() if own == reason]
        line = f"Left out {count} ({', '.join(places[:3])}{', …' * (count > 3)}): {reason}"
        terminal.console().print(terminal.printable(line), soft_wrap=True)


def show_evaluation(summary: Mapping[str, Any]) -> None:
    from rehabscope_cli import terminal
    from rehabscope_lab.evaluation import VIEWS

    screen = terminal.console()

    def say(text: str, style: str = "") -> None:
        screen.print(terminal.printable(text), style=style, soft_wrap=True)

    say(f"{summary['kind']} on {summary['recordings']} recordings of {summary['people']} people", "bold")
    say(summary["split"])
    say("Under each figure is its 95% interval. Baseline is the MAD of the training median.")
    columns = ("Exercise", "MAD", "Baseline", "RMSE", "MAPE %", "Spearman", "Covered", "Abstained")
    marks = " (paper's protocol)" * (summary["plan"]["protocol"] == "paper")
    marks += " (labels shuffled)" * summary["plan"]["shuffled"]
    decimals = 1 if summary["scale"][1] - summary["scale"][0] > 10 else 3
    for view, subsets in summary["metrics"]["views"].items():
        for subset, results in subsets.items():
            screen.print()
            say(f"{'Everyone' if subset == 'all' else 'Patients alone'}, {VIEWS[view]}{marks}", "bold")
            named = [*results["exercises"].items(), *[("mean", results["mean"])] * (len(results["exercises"]) > 1)]
            table = terminal.table(columns, [row for name, own in named for row in _rows(name, own, decimals)])
            table.padding = (0, 0)
            screen.print(table)
        if reasons := summary["abstentions"][view]:
            say(f"Abstentions, which the figures leave out: {', '.join(f'{k} ({n})' for k, n in reasons.items())}")


def _rows(name: str, scores: Scores, decimals: int) -> list[list[str]]:
    figures: list[tuple[Estimate | None, str]] = [
        (scores["mad"], f".{decimals}f"),
        (scores["baseline_mad"], f".{decimals}f"),
        (scores["rmse"], f".{decimals}f"),
        (scores["mape"], ".1f"),
        (scores["spearman"], ".2f"),
        (scores["coverage"], ".0%"),
    ]
    return [
        [name, *(f"{e['value']:{form}}" if e else "–" for e, form in figures), f"{scores['abstained']:.0%}"],
        ["", *(f"{e['low']:{form}}…{e['high']:{form}}" if e else "" for e, form in figures), ""],
    ]
