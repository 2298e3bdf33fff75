"""Times calls, commands and servers."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

COMMAND = Path(sys.executable).with_name("rehabscope")
# A child starts with its parent's peak memory, so a small process stands between.
_STARTER = """
import json, os, subprocess, sys, time
start = time.perf_counter()
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
printed, (_, status, used) = process.stdout.read(), os.wait4(process.pid, 0)
print(json.dumps([status, time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, printed]))
"""


@dataclass(frozen=True)
class Timing:
    wall_s: float
    cpu_s: float
    peak_mb: float
    printed: str


def timed(*words: str | Path) -> Timing:
    status, *figures = json.loads(subprocess.check_output([sys.executable, "-c", _STARTER, *words]))
    if status:
        raise SystemExit(f"This failed. Run it alone to see why: {' '.join(map(str, words))}")
    return Timing(*figures)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def memory_mb(kind: str = "VmHWM", pid: int | str = "self") -> float:
    """The peak, or with VmRSS the present use."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{kind}:")[1].split()[0]) / 1024


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


@contextmanager
def served(
    *service: str, under: Sequence[str] = (), env: Mapping[str, str] = {}
) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """`rehabscope serve` on a free port: its address, and its process."""
    words = [*under, str(COMMAND), "serve", *service, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env={**os.environ, **env}
    ) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().split()[-1], server
        finally:
            server.terminate()
