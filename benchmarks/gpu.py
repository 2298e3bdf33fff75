"""How far CUDA's angles lie from the CPU's, and how many frames a second each device reads.

It needs a GPU, and onnxruntime-gpu in place of onnxruntime.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from unittest.mock import patch

import numpy as np

from clips import RATE, clip
from references import video
from rehabscope.cores import allowed_cores
from rehabscope.motion import Floats
from rehabscope.v1 import MeasureOptions, TrackOptions
from rehabscope_local import Suite
from rehabscope_pose.networks import runtime
from timing import heading, row, seconds

CLIPS = ("squat_oblique", "curl_side", "lateral_raise_front", "chest_press_seated", "wrist_flexion_left")
ROUNDS, SECONDS = 3, 60


def angles(suite: Suite, name: str) -> Floats:
    hands = name.startswith("wrist")
    tracks = suite.pose.track(video(name), TrackOptions(sample_rate_hz=30 if hands else 15, hands=hands))
    return np.stack(list(suite.signal.measure(tracks, MeasureOptions()).angles.values()))


def agreement(cpu: Suite, cuda: Suite) -> None:
    floats = Suite()
    with patch.object(runtime, "_HAS_VNNI", False):
        floats.pose.load()
    heading("Clip", "From the CPU's floats: median", "Largest", "From its default: median", "Largest")
    for name in CLIPS:
        own = angles(cuda, name)
        gaps = [np.abs((own - angles(other, name) + 180) % 360 - 180) for other in (floats, cpu)]
        row(f"`{name}`", *(f"{figure(gap):.3f}°" for gap in gaps for figure in (np.nanmedian, np.nanmax)))


def throughput(device: str, suite: Suite) -> None:
    path = clip("squat_oblique", SECONDS)
    track = partial(suite.pose.track, options=TrackOptions())
    for videos in (1, 4):
        with ThreadPoolExecutor(videos) as callers:
            start = time.process_time()
            times = [seconds(lambda: list(callers.map(track, [path] * videos))) for _ in range(ROUNDS)]  # noqa: B023
        busy = (time.process_time() - start) / sum(times)
        row(device, videos, f"{videos * SECONDS * RATE / median(times):.0f}", f"{busy:.1f}")


def main() -> None:
    suites = {device: Suite(device) for device in ("cpu", "cuda")}
    agreement(**suites)
    print(f"\nEvery frame of {SECONDS} s at 720p, {allowed_cores()} cores, median of {ROUNDS} rounds")
    heading("Device", "Videos at once", "Frames a second", "Cores kept busy")
    for device, suite in suites.items():
        throughput(device, suite)


if __name__ == "__main__":
    main()
