"""`rehabscope keys`. It works on the gateway's database, so it needs no key itself."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from rehabscope_gateway.access import Access

app = typer.Typer(help="Make, list and revoke the gateway's keys.", rich_markup_mode=None)


@app.command()
def create(
    name: Annotated[str, Argument(help="Who or what it is for.")],
    scope: Annotated[list[str], Option(metavar="read|write|admin", help="What it may do. Repeatable.")],
    tenant: Annotated[str, Option(metavar="NAME", help="Whose data it reaches.")] = "default",
) -> None:
    """Print a new key. It cannot be shown again."""
    print(_access().create_key(tenant, name, scope))


@app.command("list")
def show() -> None:
    """List the keys."""
    from rehabscope_cli import terminal

    rows = [[*key[:4], "yes" * key.revoked] for key in _access().keys()]  # noqa: SIM118 (it is no dictionary)
    terminal.console().print(terminal.table(("Id", "Tenant", "Name", "Scopes", "Revoked"), rows))


@app.command()
def revoke(key_id: Annotated[str, Argument(metavar="ID", help="As `keys list` shows it.")]) -> None:
    """Refuse a key from now on."""
    _access().revoke(key_id)


def _access() -> Access:
    from rehabscope_gateway.access import Access
    from rehabscope_gateway.settings import read_settings
    from rehabscope_gateway.store.database import Database

    settings = read_settings()
    return Access(settings, Database(settings.database_url))
