"""`rehabscope serve`."""

import os
import sys
from functools import partial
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
    import logging

    from rehabscope.exercises import check_word
    from rehabscope.rpc.server import stop_requests
    from rehabscope.settings import ADDRESSES
    from rehabscope_local import Suite
    from rehabscope_local.serving import serving

    check_word("service", service, list(ADDRESSES))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    peers = {name: os.environ.get(f"REHABSCOPE_{name.upper()}_ADDRESS") or usual for name, usual in ADDRESSES.items()}
    address, say = listen or ADDRESSES[service or "gateway"], partial(print, file=sys.stderr)
    with serving(service, address, Suite(device), peers, say) as server:
        asked_to_stop = stop_requests()
        print(f"Serving {service or ', '.join(ADDRESSES)} at {server.address}", flush=True)
        asked_to_stop.wait()
