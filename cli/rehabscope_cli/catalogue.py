"""`rehabscope models` and `rehabscope exercises`."""

from collections.abc import Iterable
from typing import Any

from rehabscope_cli import options as shared


def models(as_json: shared.Json = False, server: shared.Server = "") -> None:
    """List the installed models."""
    from rehabscope_cli import terminal

    catalogue = shared.assessor(server).catalogue()
    if as_json:
        _print_json(catalogue.models)
    else:
        rows = [(m.name, m.family, "yes" if m.default else "", m.summary) for m in catalogue.models]
        terminal.console().print(terminal.table(("Model", "Family", "Default", "What it does"), rows))
    for plugin, cause in sorted(catalogue.broken_plugins.items()):
        terminal.console(to_stderr=True).print(terminal.printable(f"The plugin {plugin} is left out. {cause}"))


def exercises(as_json: shared.Json = False, server: shared.Server = "") -> None:
    """List the exercises, and how to film each."""
    from rehabscope_cli import terminal

    catalogue = shared.assessor(server).catalogue()
    if as_json:
        _print_json(catalogue.exercises)
    else:
        rows = [(exercise.id, exercise.description, exercise.filming) for exercise in catalogue.exercises]
        terminal.console().print(terminal.table(("Exercise", "Movement", "How to film it"), rows))


def _print_json(messages: Iterable[Any]) -> None:
    from rehabscope.assessor import to_json

    print(f"[{','.join(map(to_json, messages))}]")
