"""Times rehabscope beside MediaPipe's own pipeline with the same weights, on one clip, in one run.

Our times are whole commands, start-up included. MediaPipe's is its decoding and pose loop alone.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import av

import peer
from references import video
from rehabscope.cores import allowed_cores

ROUNDS = 3
SECONDS, RATE = 60, 30
COMMAND = Path(sys.executable).with_name("rehabscope")
MEDIAPIPE = """
import sys, time, cv2, mediapipe
solution = {"pose": mediapipe.solutions.pose.Pose, "holistic": mediapipe.solutions.holistic.Holistic}[sys.argv[2]]
with solution(model_complexity=1) as pipeline:
    start, capture = time.perf_counter(), cv2.VideoCapture(sys.argv[1])
    while (picture := capture.read()[1]) is not None:
        pipeline.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
    print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Timing:
    wall_s: float
    cpu_s: float
    peak_mb: float


def make_clip(source: Path, path: Path, seconds: int) -> Path:
    """A real recording at 720p and 30 frames a second, played to and fro so that it has no cut."""
    with av.open(source) as container:
        frames = [frame for frame in container.decode(video=0) if frame.pts is not None]
        frames = frames[:: round(float(container.streams.video[0].average_rate or RATE) / RATE)]
    width, height = (720, 1280) if frames[0].height > frames[0].width else (1280, 720)
    planes = [frame.reformat(width, height, "yuv420p").to_ndarray() for frame in frames]
    cycle = planes + planes[-2:0:-1]
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "crf": "23"}, width=width, height=height)
        for number in range(seconds * RATE):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(cycle[number % len(cycle)], format="yuv420p")))
        container.mux(stream.encode())
    return path


def timed(*words: str | Path, self_timed: bool = False) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{words[:2]} failed. Run it alone to see why.")
    wall_s = float(printed) if self_timed else time.perf_counter() - start
    return Timing(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main() -> None:
    if sys.argv[1:]:  # the clip is made by another process, since a child inherits its parent's peak memory
        make_clip(video("squat_oblique"), Path(sys.argv[1]), SECONDS)
        return
    subprocess.run([COMMAND, "prepare"], check=True, stdout=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([sys.executable, __file__, clip := folder / "clip.mp4"], check=True)
        theirs, pose = (peer.python(), "-c", MEDIAPIPE, clip), (COMMAND, "pose", clip, "--out", folder / "joints.csv")
        runs: dict[str, tuple[str, tuple[str | Path, ...]]] = {  # each with the run that it is compared with
            "MediaPipe Pose": ("", (*theirs, "pose")),
            "`pose --every-frame`": ("MediaPipe Pose", (*pose, "--every-frame")),
            "`assess`": ("MediaPipe Pose", (COMMAND, "assess", clip, "--exercise", "squat", "--out", folder)),
            "MediaPipe Holistic": ("", (*theirs, "holistic")),
            "`pose --every-frame --hands`": ("MediaPipe Holistic", (*pose, "--every-frame", "--hands")),
        }
        rounds = [
            {run: timed(*words, self_timed=not rival) for run, (rival, words) in runs.items()} for _ in range(ROUNDS)
        ]
    print(f"{SECONDS} s at 720p and {RATE} fps, {allowed_cores()} cores, median of {ROUNDS} rounds\n")
    print("| Run | Seconds | CPU seconds | Peak MB | Times as fast | Range over rounds |\n" + "|---" * 6 + "|")
    for run, (rival, _) in runs.items():
        wall, cpu, peak = (median(getattr(r[run], field) for r in rounds) for field in ("wall_s", "cpu_s", "peak_mb"))
        ratios = [r[rival].wall_s / r[run].wall_s for r in rounds] if rival else []
        ratio = f"{median(ratios):.1f} | {min(ratios):.1f} to {max(ratios):.1f}" if ratios else "|"
        print(f"| {run} | {wall:.1f} | {cpu:.1f} | {peak:.0f} | {ratio} |")


if __name__ == "__main__":
    main()
