"""What the terminal shows. Users' text is printed as it is: never as markup, and without control characters."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from rehabscope.angles import in_words, sides_of
from rehabscope.exercises import typical
from rehabscope.services import OnProgress, ignore
from rehabscope.v1 import Assessment, Progress, Set


def printable(text: object) -> str:
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in str(text))


def console(to_stderr: bool = False) -> Console:
    return Console(stderr=to_stderr, markup=False, emoji=False, highlight=False)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    result = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in columns:
        result.add_column(column, overflow="fold")
    for row in rows:
        result.add_row(*map(printable, row))
    return result


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """On standard error, and only where that is a terminal."""
    if not (errors := console(to_stderr=True)).is_terminal:
        yield ignore
        return
    from rich.progress import Progress as Bar

    with Bar(console=errors, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=None)

        def show(progress: Progress) -> None:
            total = 1 if progress.HasField("fraction") else None
            bar.update(task, description=progress.stage, total=total, completed=progress.fraction if total else None)

        yield show


def show_assessment(assessment: Assessment, out: Path) -> None:
    screen = console()
    for recording in assessment.recordings:
        for exercise_set in (own for own in recording.sets if not own.exercise.examination):
            simulated = ", simulated" if recording.capture.simulated else ""
            screen.print(printable(f"{exercise_set.exercise.name} ({recording.name}{simulated})"), style="bold")
            screen.print(_set_table(exercise_set), end="\n")
            screen.print()
        for problem in (*recording.capture.problems, *(p for s in recording.sets for p in s.problems)):
            screen.print(
                printable(f"Note: {problem.description} {problem.advice * (not recording.sets)}".strip()),
                style="yellow",
            )
    show_headlines(assessment, out)


def show_headlines(assessment: Assessment, out: Path) -> None:
    screen = console()
    for finding in assessment.findings:
        if finding.headline or finding.abstention.reason.endswith("_failed"):
            author = "" if finding.headline else f"{finding.model}: "
            screen.print(printable(f"{author}{finding.evidence} {finding.abstention.advice}".strip()))
    screen.print(printable(f"Report: {out / 'report.html'}"), soft_wrap=True)
    if (out / "sheet.xlsx").exists():
        screen.print(
            printable(f"For the examiner to fill in, and then `rehabscope review`: {out / 'sheet.xlsx'}"),
            soft_wrap=True,
        )


def show_batch(rows: Sequence[Mapping[str, object]], path: Path, to_stderr: bool) -> None:
    screen, shown = console(to_stderr), ("file", "exercise", "repetition_count", "affected_side")
    if measured := [[row[name] for name in shown] for row in rows if not row.get("error")]:
        screen.print(table(("File", "Exercise", "Repetitions", "Affected side"), measured))
    for row in rows:
        if row.get("error"):
            console(to_stderr=True).print(printable(f"Error: {row['file']}: {row['error']}"), soft_wrap=True)
    screen.print(printable(f"Assessed {len(measured)} of {len(rows)}. Summary: {path}"), soft_wrap=True)


def _set_table(exercise_set: Set) -> Table:
    angles, sides = exercise_set.exercise.angles, sides_of(exercise_set.exercise.angles[0])

    def cells(code: str, angle: str, form: str) -> list[str]:
        return [form.format(m.value) if (m := typical(exercise_set, side, code, angle)) else "–" for side in sides]

    counts = [sum(repetition.side == side for repetition in exercise_set.repetitions) for side in sides]
    rows: list[Sequence[object]] = [
        [
            "Repetitions",
            *(n or (0 if side in exercise_set.still_sides else "–") for side, n in zip(sides, counts, strict=True)),
        ],
        *([f"Range of {in_words(angle)}", *cells("range_of_motion", angle, "{:.0f}°")] for angle in angles),
        ["Time for one", *cells("duration", "", "{:.1f} s")],
    ]
    return table(["", *(side.title() for side in sides)], rows)
