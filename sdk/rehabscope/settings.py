"""Settings that come from `REHABSCOPE_*` variables."""

import os
from pathlib import Path

import platformdirs

ADDRESSES = {
    "gateway": "127.0.0.1:50051",
    "pose": "127.0.0.1:50052",
    "signal": "127.0.0.1:50053",
    "scoring": "127.0.0.1:50054",
}
"""Where each service listens unless it is told otherwise."""


def data_dir() -> Path:
    """Where patient data is kept on this machine."""
    return Path(os.environ.get("REHABSCOPE_DATA_DIR") or platformdirs.user_data_path("rehabscope"))


def key_file() -> Path:
    """Where the first `serve` leaves its key."""
    return data_dir() / "key"


def cache_dir() -> Path:
    """Where the converted networks and the back ends' environments are kept. It never holds patient data."""
    return Path(os.environ.get("REHABSCOPE_CACHE_DIR") or platformdirs.user_cache_path("rehabscope"))
