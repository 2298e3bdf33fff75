"""`rehabscope plugin`."""

from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(help="Start a plugin, or check one.", rich_markup_mode=None)


@app.command()
def new(name: Annotated[str, Argument(metavar="NAME", help="Your namespace, such as acme.")]) -> None:
    """Write a working plugin, with its tests, into the new folder NAME."""
    from rehabscope_cli.plugin_scaffold import write_plugin

    write_plugin(name)
    print(f"Wrote ./{name}. Install it, check it, and see its finding in a report:")
    print(f"  pip install --editable ./{name}\n  rehabscope plugin check {name}\n  rehabscope demo")


@app.command()
def check(
    names: Annotated[list[str], Argument(metavar="NAME...", help="Installed plugins, by their entry points' names.")],
    timeout: Annotated[
        float,
        Option(metavar="SECONDS", envvar="REHABSCOPE_MODEL_TIMEOUT_S", help="The longest that one call may take."),
    ] = 25,
) -> None:
    """Try a plugin on simulated recordings, good and bad. Exits with 1 if it breaks the contract."""
    from rehabscope_cli import terminal
    from rehabscope_lab import conformance

    outcome, screen = conformance.check(*names, timeout_s=timeout), terminal.console()
    rows = []
    for subject, checks in outcome.checks.items():
        failed, untried = ({r.check for r in own if r.subject == subject} for own in (outcome.faults, outcome.untried))
        passed = [check for check in checks if check not in failed | untried]
        slowest = f"{outcome.slowest_s[subject]:.2f} s" if subject in outcome.slowest_s else ""
        rows.append((subject, ", ".join(passed), ", ".join(c for c in checks if c in failed), slowest))
    screen.print(terminal.table(("", "Passed", "Failed", "Slowest call"), rows))
    for heading, remarks in (("Not shown", outcome.untried), ("Fault", outcome.faults)):
        for remark in remarks:
            screen.print(terminal.printable(f"{heading}: {remark}"), soft_wrap=True)
    screen.print(f"Faults: {len(outcome.faults)}." if outcome.faults else "No faults.")
    raise typer.Exit(1 if outcome.faults else 0)
