"""`rehabscope progress`."""

from typing import Annotated

from typer import Argument, Option

from rehabscope_cli import options as shared


def progress(
    patient: Annotated[str, Argument(metavar="REF", help="As given to `assess --patient`.")],
    as_json: shared.Json = False,
    delete: Annotated[bool, Option("--delete", help="Delete every stored visit of this patient.")] = False,
    server: shared.Server = "",
) -> None:
    """Show a patient's measures over their visits."""
    from rehabscope import Client
    from rehabscope.assessor import text_of, to_json
    from rehabscope.errors import NotFound
    from rehabscope_cli import terminal
    from rehabscope_gateway import journal
    from rehabscope_gateway.report import progress as words

    patient = text_of(patient)
    if delete:
        deleted = Client(server).call("DeletePatient", patient=patient).deleted if server else journal.forget(patient)
        print(f"Visits deleted: {deleted}")
        return
    history = Client(server).history(patient) if server else journal.history(patient)
    if not (history.series or history.undated):
        raise NotFound("No visit is stored under that reference. Give `assess` the same --patient, letter for letter.")
    if as_json:
        print(to_json(history))
        return
    rows = [
        [words.name(s), words.circumstances(s), len(s.points), words.sentence(s)]
        for s in history.series
        if s.code != "greatest_angle"
    ]
    terminal.console().print(terminal.table(("Measure", "Visits with", "Visits", "Latest"), rows))
    terminal.console().print(terminal.printable(words.left_out(history)))
