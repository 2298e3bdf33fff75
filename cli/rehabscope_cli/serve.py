"""`rehabscope serve`."""

import os
from typing import Annotated

from typer import Argument, Option

from rehabscope_cli import options as shared


def serve(
    service: Annotated[
        str, Argument(metavar="[gateway|pose|signal|scoring]", help="With no name, all four at one address.")
    ] = "",
    listen: Annotated[str, Option(metavar="ADDRESS", envvar="REHABSCOPE_LISTEN", help="HOST:PORT, on loopback.")] = "",
    device: shared.Device = "cpu",
) -> None:
    """Answer gRPC calls until stopped.

    A gateway on its own finds the others at REHABSCOPE_POSE_ADDRESS, REHABSCOPE_SIGNAL_ADDRESS and
    REHABSCOPE_SCORING_ADDRESS.
    """
    import logging

    from rehabscope.exercises import check_word
    from rehabscope.rpc.server import Server, check_loopback, stop_requests
    from rehabscope.settings import ADDRESSES
    from rehabscope_local import Suite
    from rehabscope_local.serving import servicers

    check_word("service", service, list(ADDRESSES))
    check_loopback(address := listen or ADDRESSES[service or "gateway"])
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    peers = {name: os.environ.get(f"REHABSCOPE_{name.upper()}_ADDRESS") or usual for name, usual in ADDRESSES.items()}
    ready = servicers(service or None, Suite(device), peers)
    asked_to_stop, server = stop_requests(), Server(ready, address)
    print(f"Serving {service or ', '.join(ADDRESSES)} at {server.address}", flush=True)
    asked_to_stop.wait()
    server.stop()
