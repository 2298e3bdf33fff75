"""`rehabscope review`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rehabscope_cli import options as shared


def review(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that `assess` wrote, or the sheet in it.")],
    examiner: Annotated[str, Option(metavar="NAME", help="Who gave the scores.")],
    sheet: Annotated[Path | None, Option(metavar="FILE", help="The filled sheet.  [default: DIR/sheet.xlsx]")] = None,
    since: Annotated[Path | None, Option(metavar="DIR", help="An earlier visit, to show the change.")] = None,
    as_json: shared.Json = False,
) -> None:
    """Read an examiner's scores from the spreadsheet, and write the report again."""
    from rehabscope.assessor import text_of, to_json
    from rehabscope_cli import terminal
    from rehabscope_gateway import journal, outputs

    if folder.is_file():
        folder, sheet = folder.parent, sheet or folder
    assessment = outputs.review(folder, sheet, text_of(examiner), since, journal.amend)
    if as_json:
        print(to_json(assessment))
    else:
        terminal.show_headlines(assessment, folder)
