"""`rehabscope train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rehabscope.errors import BadRequest
from rehabscope_cli import evaluate as shared


def train(
    model: Annotated[str, Argument(metavar="MODEL", help="The kind of model, such as quality.")],
    datasets: shared.Datasets,
    out: Annotated[Path, Option(metavar="DIR", help="The model's folder.")],
    name: Annotated[str, Option("--name", metavar="NAME", help="As in --model.  [default: the folder's]")] = "",
    replacing: Annotated[bool, Option("--replace", help="Replace the model that is in the folder.")] = False,
    metrics: Annotated[Path | None, Option(metavar="FILE", help="An evaluation.json to put on the card.")] = None,
    folds: Annotated[int, Option(min=0, metavar="N", help="Folds by person to evaluate first; 0 for none.")] = 5,
    repeats: shared.Repeats = 1,
    seed: shared.Seed = 0,
    exercises: shared.Exercises = None,
    settings: shared.Settings = None,
    views: shared.Views = None,
    task: shared.Task = "",
    scale: shared.Scale = "",
    credit: Annotated[str, Option(metavar="TEXT", help="For a manifest: the data's source and terms.")] = "",
    jobs: shared.Jobs = 1,
    device: shared.Device = "auto",
) -> None:
    """Fit a model on a cohort, and write a folder that scoring can serve."""
    if (metrics or not folds) and (views or repeats > 1):
        raise BadRequest("With --metrics or --folds 0 nothing is evaluated. Leave out --view and --repeats.")
    with shared.train_extra():
        from rehabscope.cards import proven
        from rehabscope_cli import terminal
        from rehabscope_lab import cohort, evaluation, release
        from rehabscope_lab.importers import IMPORTERS
        from rehabscope_lab.importers.manifest import parse_scale
        from rehabscope_lab.plan import Plan
        from rehabscope_lab.recipe import find_recipe
        from rehabscope_local import Suite

        if credit and any(dataset.partition(":")[0] in IMPORTERS for dataset in datasets):
            raise BadRequest("This data set has its own credit and terms. Leave out --credit.")
        suite, name = Suite(), release.check_name(name or out.resolve().name)
        summary = release.read_evaluation(metrics) if metrics else None
        plan = Plan("person", folds, repeats, seed, tuple(views or ())) if folds and not summary else None
        recipe = find_recipe(suite.plugins, model, settings or (), device, task)
        evaluated = {"--folds": folds, "--repeats": repeats if repeats > 1 else "", "--view": views or ()}
        given = {
            "--task": task,
            "--name": name,
            "--seed": seed,
            "--exercise": exercises or (),
            "--option": settings or (),
        }
        given |= {"--scale": scale, "--credit": credit, **({"--metrics": "evaluation.json"} if summary else evaluated)}
        with release.model_folder(out, replacing) as folder, terminal.progress_bar() as on_progress:
            measured = cohort.load(
                *datasets,
                wants=evaluation.task_of(recipe).wants(recipe),
                exercises=exercises or (),
                copies=recipe.augmentations,
                scale=parse_scale(scale),
                least_people=plan.folds if plan else 2,
                suite=suite,
                on_progress=on_progress,
            )
            measured = replace(measured, credit=credit or measured.credit)
            result = evaluation.evaluate(recipe, measured, plan, jobs, on_progress) if plan else None
            summary, lines = result.summary() if result else summary, list[str]()
            command = release.command_line(recipe.trainable.name, datasets, list(given.items()))
            card = release.train(
                recipe,
                measured,
                folder,
                name,
                seed=seed,
                evaluation=summary,
                command=command,
                on_progress=on_progress,
                note=lines.append,
            )
    shared.show_left_out(measured.left_out)
    if result:
        shared.show_evaluation(result)
    lines += [f"Trained {name} ({card.version}) on {card.recordings} recordings of {card.people} people: {out}"]
    if not proven(card):
        test = evaluation.task_of(recipe).test
        lines.append(f"It is not shown to {test}, so it runs only when asked for by name.")
    lines.append(f"To use it, set REHABSCOPE_MODELS_DIR to {out.resolve().parent} and give --model {name}.")
    for line in lines:
        terminal.console().print(terminal.printable(line), soft_wrap=True)
