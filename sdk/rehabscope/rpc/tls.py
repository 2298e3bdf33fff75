"""TLS from the PEM files that `REHABSCOPE_TLS_CERT`, `REHABSCOPE_TLS_KEY` and `REHABSCOPE_TLS_CA` name."""

import ipaddress
import os
from contextlib import suppress
from pathlib import Path

import grpc

from rehabscope.errors import BadRequest, NotSetUp


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Files:
    """They are renewed under a running process, as cert-manager does every two months."""

    def __init__(self) -> None:
        self._paths = {part: os.environ.get(f"REHABSCOPE_TLS_{part}") for part in ("CERT", "KEY", "CA")}
        self.certificate, self.key, self.authority = map(self._read, self._paths)

    def renewed(self) -> bool:
        """Read them again, and say whether they have changed."""
        before = self.certificate, self.key, self.authority
        with suppress(NotSetUp):  # one is being replaced
            self.certificate, self.key, self.authority = list(map(self._read, self._paths))
        return before != (self.certificate, self.key, self.authority)

    def _read(self, part: str) -> bytes | None:
        try:
            return Path(path).read_bytes() if (path := self._paths[part]) else None
        except OSError as error:
            raise NotSetUp(
                f"The file of REHABSCOPE_TLS_{part} cannot be read ({error.strerror}). Correct it."
            ) from None


def server_credentials(loopback: bool, mutual: bool) -> grpc.ServerCredentials | None:
    files = Files()
    if loopback and not (files.certificate or files.key):
        return None
    if not (files.certificate and files.key) or (mutual and not files.authority):
        names = (
            "REHABSCOPE_TLS_CERT, REHABSCOPE_TLS_KEY and REHABSCOPE_TLS_CA"
            if mutual
            else "REHABSCOPE_TLS_CERT and REHABSCOPE_TLS_KEY"
        )
        raise BadRequest(f"Off loopback this service requires {'mutual ' * mutual}TLS. Set {names}.")

    def configuration() -> grpc.ServerCertificateConfiguration:
        pair = (files.key or b"", files.certificate or b"")
        return grpc.ssl_server_certificate_configuration([pair], files.authority if mutual else None)

    def at_handshake() -> grpc.ServerCertificateConfiguration | None:  # gRPC keeps the last that worked
        return configuration() if files.renewed() else None

    return grpc.dynamic_ssl_server_credentials(configuration(), at_handshake, mutual)  # type: ignore[arg-type]


def channel_credentials(loopback: bool, files: Files) -> grpc.ChannelCredentials | None:
    """Nothing leaves the machine unencrypted. Without an authority of its own, a caller trusts the public ones."""
    if loopback and not files.authority:
        return None
    return grpc.ssl_channel_credentials(files.authority, files.key, files.certificate)
