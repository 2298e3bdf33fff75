"""How much of the machine this process may use."""

import math
import os
from contextlib import suppress
from pathlib import Path


def allowed_cores() -> int:
    """The cores in the affinity mask, capped by a container's CPU quota, which Python does not see."""
    cores = os.process_cpu_count() or 1
    with suppress(OSError, ValueError):  # no cgroup v2, or a quota of "max"
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores
