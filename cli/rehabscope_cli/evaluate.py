"""`rehabscope evaluate`, and what `rehabscope train` shares with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rehabscope.errors import BadRequest, NotSetUp
from rehabscope_cli import options as shared

if TYPE_CHECKING:
    from rehabscope_lab.results import Evaluation, Sheet

Datasets = Annotated[
    list[str],
    Option(
        "--dataset", metavar="SPEC", help="kimore:DIR, uiprmd:DIR, irds:DIR, or a CSV or xlsx manifest. Repeatable."
    ),
]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where to train; auto is CUDA if torch sees it.")]
Exercises = Annotated[list[str] | None, Option("--exercise", metavar="ID", help="Only this exercise. Repeatable.")]
Jobs = Annotated[int, Option(min=1, metavar="N", help="Fit this many folds at once.")]
Repeats = Annotated[int, Option(min=1, metavar="N", help="Split anew this many times.")]
Scale = Annotated[str, Option(metavar="LOW-HIGH", help="For a manifest: the labels that are possible.")]
Seed = Annotated[int, Option(min=0, max=2**31, metavar="N", help="Fixes the splits and the fits.")]
Settings = Annotated[list[str] | None, Option("--option", metavar="NAME=VALUE", help="A model's option. Repeatable.")]
Task = Annotated[
    str, Option(metavar="NAME", help="For a classifier: exercise, correctness, exercise+correctness or condition.")
]
Views = Annotated[
    list[str] | None,
    Option("--view", metavar="frontal|camera", help="Also score held-out skeletons as a camera sees them. Repeatable."),
]

_EXTRA = ("imblearn", "matplotlib", "optuna", "sklearn", "torch", "xgboost")


def evaluate(
    models: Annotated[
        list[str], Argument(metavar="MODEL...", help="A kind of model; or several or a family, to compare.")
    ],
    datasets: Datasets,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write evaluation.json, predictions.csv and plots.")] = None,
    as_json: shared.Json = False,
    folds: Annotated[int | None, Option(min=2, metavar="N", help="Folds by person.  [default: 5]")] = None,
    repeats: Repeats = 1,
    seed: Seed = 0,
    exercises: Exercises = None,
    settings: Settings = None,
    views: Views = None,
    task: Task = "",
    protocol: Annotated[str, Option(metavar="person|paper", help="Split by person, or as the paper did.")] = "person",
    shuffled: Annotated[bool, Option("--shuffle-labels", help="Swap labels between people, as a control.")] = False,
    scale: Scale = "",
    jobs: Jobs = 1,
    device: Device = "auto",
) -> None:
    """Measure how well a kind of model does on people that it never saw."""
    if folds and protocol == "paper":
        raise BadRequest("A paper's protocol has its own folds. Leave out --folds.")
    with train_extra():
        from rehabscope.files import staged
        from rehabscope_cli import terminal
        from rehabscope_lab import cohort, evaluation
        from rehabscope_lab.importers.manifest import parse_scale
        from rehabscope_lab.plan import Plan
        from rehabscope_lab.recipe import find_recipes
        from rehabscope_local import Suite

        suite, plan = Suite(), Plan(protocol, folds or 5, repeats, seed, tuple(views or ()), shuffled)
        recipes = find_recipes(suite.plugins, models, settings or (), device, task)
        inputs = list(map(Path, datasets))
        with staged(out, inputs) if out else nullcontext() as folder, terminal.progress_bar() as on_progress:
            measured = cohort.load(
                *datasets,
                wants=evaluation.task_of(recipes[0]).wants(recipes[0]),
                exercises=exercises or (),
                copies=[name for recipe in recipes for name in recipe.augmentations],
                scale=parse_scale(scale),
                least_people=max(map(plan.least_people, recipes)),
                suite=suite,
                on_progress=on_progress,
            )
            study = evaluation.study(recipes, measured, plan, jobs, on_progress)
            if folder:
                study.write(folder)
    if as_json:
        print(study.to_json())
        return
    show_left_out(measured.left_out)
    for result in study.evaluations:
        show_evaluation(result)
    show_sheets(study.comparison.sheets)
    if out:
        terminal.console().print(terminal.printable(f"Files: {out}"), soft_wrap=True)


@contextmanager
def train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if (package := (error.name or "").partition(".")[0]) not in _EXTRA:
            raise
        cure = "In rehabscope's source folder, run: pip install '.[train]'"
        raise NotSetUp(f"Training needs {package}, which is absent. {cure}") from None


def show_left_out(left_out: Mapping[str, str]) -> None:
    from rehabscope_cli import terminal

    for reason, count in Counter(left_out.values()).items():
        places = [place for place, own in left_out.items() if own == reason]
        line = f"Left out {count} ({', '.join(places[:3])}{', …' * (count > 3)}): {reason}"
        terminal.console().print(terminal.printable(line), soft_wrap=True)


def show_evaluation(evaluation: Evaluation) -> None:
    from rehabscope_lab.results import Sheet

    cohort, split = evaluation.cohort, evaluation.plan.in_words(evaluation.recipe)
    title = f"{evaluation.recipe.trainable.name} on {len(cohort.samples)} recordings of {len(cohort.people)} people"
    show_sheets([Sheet(title, note=split), *evaluation.sheets()])


def show_sheets(sheets: Iterable[Sheet]) -> None:
    from rehabscope_cli import terminal

    screen = terminal.console()
    for sheet in sheets:
        if sheet.title:
            screen.print()
            screen.print(terminal.printable(sheet.title), style="bold", soft_wrap=True)
        if sheet.rows:
            table = terminal.table(sheet.columns, sheet.rows)
            table.padding = (0, 0)
            screen.print(table)
        if sheet.note:
            screen.print(terminal.printable(sheet.note), soft_wrap=True)
