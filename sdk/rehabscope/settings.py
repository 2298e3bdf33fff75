"""Settings that come from `REHABSCOPE_*` variables."""

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    """Where the converted networks and the back ends' environments are kept. It never holds patient data."""
    return Path(os.environ.get("REHABSCOPE_CACHE_DIR") or platformdirs.user_cache_path("rehabscope"))
