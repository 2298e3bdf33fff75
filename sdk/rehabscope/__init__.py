"""The contracts that rehabscope's services, plugins and clients share."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rehabscope.client import Client

__all__ = ["Client"]
__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    if name == "Client":  # it brings gRPC, which a run in one process never needs
        from rehabscope.client import Client

        return Client
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
