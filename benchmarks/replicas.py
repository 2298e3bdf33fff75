"""The throughput of one and of two pose replicas with a core each, and what stopping one in a job costs."""

import os
import signal
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from clips import clip
from rehabscope import Client
from rehabscope.assessor import named
from rehabscope.v1 import AssessOptions, Record, RecordingOptions, State
from timing import heading, row, served

LENGTHS_S = (30, 10, 20, 10, 30, 20, 20, 10, 30, 10, 10, 10)  # uneven, so that plain turns would leave a replica idle
ROUNDS = 5


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run(cores: Sequence[int], stop_with: int = 0) -> tuple[float, dict[str, float], list[Record]]:
    """The seconds for all the clips, each service's CPU seconds, and the records.

    Everything runs on the replicas' cores, so that one replica does not get a second core for the other services.
    """
    with ExitStack() as stack:
        os.environ["REHABSCOPE_DATA_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
        shared = ["taskset", "-c", ",".join(map(str, cores))]
        poses = [stack.enter_context(served("pose", under=["taskset", "-c", str(core)])) for core in cores]
        others = {name: stack.enter_context(served(name, under=shared)) for name in ("signal", "scoring")}
        env = {f"REHABSCOPE_{name.upper()}_ADDRESS": address for name, (address, _) in others.items()}
        env |= {"REHABSCOPE_POSE_ADDRESS": ",".join(a for a, _ in poses), "REHABSCOPE_JOBS": str(len(cores))}
        others["gateway"] = stack.enter_context(served("gateway", under=shared, env=env))
        client = stack.enter_context(Client(others["gateway"][0]))

        def submit(length_s: int) -> str:
            recording = named(clip("squat_oblique", length_s), RecordingOptions(exercise="squat"))
            return client.submit([recording], AssessOptions()).id

        def used() -> dict[str, float]:
            own = {name: cpu_s(process.pid) for name, (_, process) in others.items()}
            return {"pose": sum(cpu_s(process.pid) for _, process in poses), **own}

        for each in [submit(10) for _ in cores]:
            client.wait(each)
        before, start = used(), time.perf_counter()
        ids = [submit(length_s) for length_s in LENGTHS_S]
        if stop_with:
            while sum(client.call("GetAssessment", id=each).record.progress.fraction > 0 for each in ids) < 2:
                time.sleep(0.05)
            poses[0][1].send_signal(stop_with)
        records = [client.wait(each) for each in ids]
        return time.perf_counter() - start, {name: value - before[name] for name, value in used().items()}, records


def main() -> None:
    cores, minutes = sorted(os.sched_getaffinity(0))[:2], sum(LENGTHS_S) / 60
    for length_s in LENGTHS_S:
        clip("squat_oblique", length_s)
    heading("Round", "One replica, s", "Two, s", "Ratio")
    for number in range(1, ROUNDS + 1):
        (one_s, _, expected), (two_s, used, _) = run(cores[:1]), run(cores)
        row(number, f"{one_s:.1f}", f"{two_s:.1f}", f"{one_s / two_s:.2f}")
    print("\nCPU seconds for a minute of video:", ", ".join(f"{name} {s / minutes:.2f}" for name, s in used.items()))
    for how in (signal.SIGTERM, signal.SIGKILL):
        pairs = zip(run(cores, how)[2], expected, strict=True)
        same = sum(a.state == State.STATE_COMPLETED and a.assessment == b.assessment for a, b in pairs)
        print(f"One replica gets {how.name} in a job: {same} of {len(expected)} end with the same result")


if __name__ == "__main__":
    main()
