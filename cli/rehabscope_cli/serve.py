"""`rehabscope serve`."""

from typing import Annotated

from typer import Argument, Option

from rehabscope_cli import options as shared


def serve(
    service: Annotated[
        str, Argument(metavar="[gateway|pose|signal|scoring]", help="With no name, all four at one address.")
    ] = "",
    listen: Annotated[
        str, Option(metavar="ADDRESS", envvar="REHABSCOPE_LISTEN", help="HOST:PORT. Off loopback it needs TLS.")
    ] = "",
    device: shared.Device = "cpu",
) -> None:
    """Answer gRPC calls until stopped.

    A gateway on its own finds the others at REHABSCOPE_POSE_ADDRESS, REHABSCOPE_SIGNAL_ADDRESS and
    REHABSCOPE_SCORING_ADDRESS.
    """
    from rehabscope.exercises import check_word
    from rehabscope.rpc.server import stop_requests
    from rehabscope.settings import ADDRESSES
    from rehabscope.telemetry import logs
    from rehabscope_local import Suite
    from rehabscope_local.serving import serving

    check_word("service", service, list(ADDRESSES))
    logs.start(service or "all")
    with serving(service, listen or ADDRESSES[service or "gateway"], Suite(device)) as server:
        asked_to_stop = stop_requests()
        print(f"Serving {service or ', '.join(ADDRESSES)} at {server.address}", flush=True)
        asked_to_stop.wait()


def migrate() -> None:
    """Bring the gateway's database to this version's format. A gateway also does so when it starts."""
    from rehabscope_gateway.settings import read_settings
    from rehabscope_gateway.store.database import Database

    Database(read_settings().database_url)
    print("The database is up to date.")
