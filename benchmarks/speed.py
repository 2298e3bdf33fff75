"""Times rehabscope beside MediaPipe's own pipeline with the same weights, in one run.

Our times are whole commands, start-up included. On the long clip, MediaPipe's is its decoding and pose loop alone.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

import peer
from clips import RATE, clip
from rehabscope.cores import allowed_cores
from timing import COMMAND, Timing, heading, row, timed

ROUNDS, SECONDS = 5, 60
_MEDIAPIPE = """
import sys, time, cv2, mediapipe
solution = {"pose": mediapipe.solutions.pose.Pose, "holistic": mediapipe.solutions.holistic.Holistic}[sys.argv[2]]
with solution(model_complexity=1) as pipeline:
    start, cpu, capture = time.perf_counter(), time.process_time(), cv2.VideoCapture(sys.argv[1])
    while (picture := capture.read()[1]) is not None:
        pipeline.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
    print(time.perf_counter() - start, time.process_time() - cpu)
"""
_DECODING = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for frame in container.decode(video=0):
        pass
"""


def mediapipe_loop(path: Path, solution: str = "pose") -> Timing:
    whole = timed(peer.python(), "-c", _MEDIAPIPE, path, solution)
    wall_s, cpu_s = map(float, whole.printed.split())
    return replace(whole, wall_s=wall_s, cpu_s=cpu_s)


def one_round(folder: Path) -> dict[str, tuple[str, Timing]]:
    """Each run, with the one that it is compared with."""
    long, short = clip("squat_oblique", SECONDS), clip("squat_oblique", 5)
    pose = (COMMAND, "pose", "--every-frame", "--out", folder / "joints.csv")
    assess = (COMMAND, "assess", "--exercise", "squat", "--out", folder)
    return {
        "MediaPipe Pose": ("", mediapipe_loop(long)),
        "`pose --every-frame`": ("MediaPipe Pose", timed(*pose, long)),
        "`assess`": ("MediaPipe Pose", timed(*assess, long)),
        "Decoding alone": ("MediaPipe Pose", timed(sys.executable, "-c", _DECODING, long)),
        "MediaPipe Holistic": ("", mediapipe_loop(long, "holistic")),
        "`pose --every-frame --hands`": ("MediaPipe Holistic", timed(*pose, "--hands", long)),
        "A MediaPipe script, 5 s clip": ("", timed(peer.python(), "-c", _MEDIAPIPE, short, "pose")),
        "`assess`, 5 s clip": ("A MediaPipe script, 5 s clip", timed(*assess, short)),
        "`import typer`": ("", timed(sys.executable, "-c", "import typer")),
        "`--help`": ("`import typer`", timed(COMMAND, "--help")),
    }


def main() -> None:
    subprocess.run([COMMAND, "prepare"], check=True, stdout=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory() as name:
        rounds = [one_round(Path(name)) for _ in range(ROUNDS)]
    print(f"{SECONDS} s at 720p and {RATE} fps, {allowed_cores()} cores, median of {ROUNDS} rounds")
    heading("Run", "Seconds", "CPU seconds", "Peak MB", "Times as fast", "Range over rounds", "For each CPU-second")
    for run, (rival, _) in rounds[0].items():
        wall, cpu, peak = (median(getattr(r[run][1], name) for r in rounds) for name in ("wall_s", "cpu_s", "peak_mb"))
        compared = ["", "", ""]
        if rival:
            ratios = [r[rival][1].wall_s / r[run][1].wall_s for r in rounds]
            by_cpu = median(r[rival][1].cpu_s / r[run][1].cpu_s for r in rounds)
            compared = [f"{median(ratios):.1f}", f"{min(ratios):.1f} to {max(ratios):.1f}", f"{by_cpu:.1f}"]
        row(run, f"{wall:.2f}", f"{cpu:.2f}", f"{peak:.0f}", *compared)


if __name__ == "__main__":
    main()
