"""What the gateway costs: beside the in-process run, under 50 clients, with many records, and live."""

import os
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from sqlalchemy import insert

from clips import RATE, clip
from rehabscope import Client, formats
from rehabscope.testkit import simulate
from rehabscope.v1 import LiveFrame, Record, State
from rehabscope.v1.gateway_pb2 import LiveStart
from rehabscope_cli.live import frames_of
from rehabscope_gateway.settings import read_settings
from rehabscope_gateway.store.database import Database
from rehabscope_gateway.store.tables import assessments
from rehabscope_local import Suite
from speed import ROUNDS, SECONDS, mediapipe_loop
from timing import memory_mb, seconds, served

CLIENTS, LIVE_S = 50, 10


def overhead(client: Client, path: Path, folder: Path) -> None:
    """Both are warm, and both write the files."""
    runs = [partial(each.assess, path, exercise="squat", out=folder / "out") for each in (Suite(), client)]
    local, remote = map(median, zip(*[list(map(seconds, runs)) for _ in range(ROUNDS + 1)][1:], strict=True))
    print(f"{SECONDS} s clip: {local:.2f} s in process, {remote:.2f} s through the gateway ({remote / local - 1:+.0%})")


def live(client: Client, path: Path) -> None:
    sent: dict[float, float] = {}

    def frames() -> Iterator[LiveFrame]:
        for frame in frames_of(str(path), threading.Event()):
            sent[frame.time_s] = time.perf_counter()
            yield frame

    responses = client.live(LiveStart(recording={"exercise": "squat"}), frames())  # type: ignore[arg-type]
    trips = [time.perf_counter() - sent[each.update.time_s] for each in responses if each.HasField("update")]
    theirs = mediapipe_loop(path).wall_s / (LIVE_S * RATE)
    middle, high = 1000 * np.percentile(trips, [50, 95])
    print(f"Live: {len(trips)} of {len(sent)} answered, median {middle:.1f} ms, p95 {high:.1f} ms")
    print(f"MediaPipe: {1000 * theirs:.1f} ms a frame")


def crowd(address: str, pid: int, folder: Path) -> None:
    formats.write_tracks(path := folder / "raise.csv", [simulate("shoulder_abduction").track()])

    def count(_: int) -> int:
        with Client(address) as client:
            return client.assess(path, exercise="shoulder_abduction").recordings[0].sets[0].repetition_count

    for _ in range(2):
        before, start = memory_mb(pid=pid), time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            right = list(pool.map(count, range(CLIENTS))).count(5)
        print(
            f"{CLIENTS} clients: {right} right in {time.perf_counter() - start:.1f} s, "
            f"peak {before:.0f} to {memory_mb(pid=pid):.0f} MB"
        )


def listing(client: Client) -> None:
    database, stored = Database(read_settings().database_url), 0
    row = {"tenant": "default", "request_digest": "", "request": b"", "state": State.STATE_COMPLETED}
    for size in (1_000, 100_000):
        rows = [
            row
            | {
                "id": own,
                "request_id": own,
                "patient": f"P{n // 10}",
                "created": n,
                "record": Record(id=own).SerializeToString(),
            }
            for n in range(stored, size)
            for own in [uuid.uuid4().hex]
        ]
        with database.transaction() as connection:
            connection.execute(insert(assessments), rows)
        stored = size
        asked = {"newest": {}, "one patient": {"patient": "P7"}, "a late page": {"page_token": "100.0"}}
        for name, fields in asked.items():
            taken = median(seconds(partial(client.call, "ListAssessments", **fields)) for _ in range(50))
            print(f"Listing {name} among {size:,}: {1000 * taken:.1f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, os.environ["REHABSCOPE_DATA_DIR"] = Path(name), name
        with served() as (address, server), Client(address) as client:
            overhead(client, clip("squat_oblique", SECONDS), folder)
            live(client, clip("squat_oblique", LIVE_S))
            crowd(address, server.pid, folder)
            listing(client)


if __name__ == "__main__":
    main()
