"""TLS from the PEM files that `REHABSCOPE_TLS_CERT`, `REHABSCOPE_TLS_KEY` and `REHABSCOPE_TLS_CA` name."""

import ipaddress
import os
from pathlib import Path

import grpc

from rehabscope.errors import BadRequest, NotSetUp


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def server_credentials(loopback: bool, mutual: bool) -> grpc.ServerCredentials | None:
    certificate, key, authority = map(_read, ("CERT", "KEY", "CA"))
    if loopback and not (certificate or key):
        return None
    if not (certificate and key) or (mutual and not authority):
        names = (
            "REHABSCOPE_TLS_CERT, REHABSCOPE_TLS_KEY and REHABSCOPE_TLS_CA"
            if mutual
            else "REHABSCOPE_TLS_CERT and REHABSCOPE_TLS_KEY"
        )
        raise BadRequest(f"Off loopback this service requires {'mutual ' * mutual}TLS. Set {names}.")
    return grpc.ssl_server_credentials([(key, certificate)], authority if mutual else None, mutual)


def channel_credentials(loopback: bool) -> grpc.ChannelCredentials | None:
    """Nothing leaves the machine unencrypted. Without an authority of its own, a caller trusts the public ones."""
    certificate, key, authority = map(_read, ("CERT", "KEY", "CA"))
    return None if loopback and not authority else grpc.ssl_channel_credentials(authority, key, certificate)


def _read(part: str) -> bytes | None:
    path = os.environ.get(f"REHABSCOPE_TLS_{part}")
    try:
        return Path(path).read_bytes() if path else None
    except OSError as error:
        raise NotSetUp(f"The file of REHABSCOPE_TLS_{part} cannot be read ({error.strerror}). Correct it.") from None
