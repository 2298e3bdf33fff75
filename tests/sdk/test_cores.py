import os
from pathlib import Path

import pytest

from rehabscope.cores import allowed_cores


@pytest.mark.parametrize(
    ("quota", "cores"), [("max 100000", 8), ("150000 100000", 2), ("10000 100000", 1), ("6400000 100000", 8), (None, 8)]
)
def test_container_quota_caps_the_cores(quota, cores, monkeypatch):
    def read(_):
        if quota is None:
            raise FileNotFoundError
        return quota

    with monkeypatch.context() as patch:
        patch.setattr(os, "process_cpu_count", lambda: 8)
        patch.setattr(Path, "read_text", read)
        found = allowed_cores()
    assert found == cores
