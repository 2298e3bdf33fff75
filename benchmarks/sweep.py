"""Times every feature through the command line, Python and gRPC, and each stage on ten times the input.

Name parts to run only those: videos, files, models, outputs, folder, training, stages.
"""

import json
import os
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from clips import PHONE_MBIT_S, clip
from references import unpacked
from rehabscope import Client, formats
from rehabscope.assessor import Assessor
from rehabscope.motion import Visit
from rehabscope.testkit import examine, simulate
from rehabscope.v1 import Assessment, MeasureOptions, RecordingOptions, TrackOptions
from rehabscope_gateway.measuring import described, whole_span
from rehabscope_gateway.outputs import write_output
from rehabscope_local import Suite
from timing import COMMAND, heading, row, seconds, served, timed

SOURCE, EXERCISE = "sit_to_stand_side_10bit", "sit_to_stand"  # no speed work has looked at this recording
FOLDER_CLIPS = 100


def filmed(length_s: int, side: int = 720, coding: str = "H.264") -> Path:
    return clip(SOURCE, length_s, side, coding, PHONE_MBIT_S[side])


@dataclass(frozen=True)
class Sweep:
    folder: Path
    suite: Suite
    client: Client

    def assess(
        self, name: str, path: Path, exercise: str = EXERCISE, model: str = "", export: str = "", side: str = ""
    ) -> None:
        given = {"exercise": exercise, "model": model, "export": export, "side": side, "out": self.folder / "out"}
        whole = timed(COMMAND, "assess", path, *(f"--{flag}={value}" for flag, value in given.items() if value))
        findings = json.loads((self.folder / "out/assessment.json").read_text())["findings"]
        if model and all("abstention" in finding for finding in findings):
            raise SystemExit(f"{model} abstained, so its time means nothing.")
        options: dict[str, Any] = {"exercise": exercise, "side": side, "out": self.folder / "out"}
        options |= {"models": model or (), "exports": export or ()}
        self.show(name, whole.wall_s, whole.peak_mb, lambda way: way.assess(path, **options))

    def show(self, name: str, wall_s: float, peak_mb: float, work: Callable[[Assessor], object]) -> None:
        times = []
        for way in (self.suite, self.client):
            first = seconds(partial(work, way))  # a quick one is timed again, now that its model is loaded
            times.append(seconds(partial(work, way)) if first < 1 else first)
        row(name, f"{wall_s:.2f}", f"{peak_mb:.0f}", *(f"{each:.2f}" for each in times))

    def videos(self) -> None:
        self.assess("5 s, 720p H.264", filmed(5))
        self.assess("10 min, 720p H.264", filmed(600))
        for side, coding in [(480, "H.264"), (720, "H.264"), (1080, "H.264"), (1080, "HEVC"), (1080, "VP9")]:
            self.assess(f"30 s, {side}p {coding}", filmed(30, side, coding))
        for coding in ("H.264", "HEVC"):
            self.assess(f"30 s, 4K {coding}", filmed(30, 2160, coding))
        self.assess("30 s, 720p, exercise not given", filmed(30), exercise="")
        self.assess("30 s, 1080p, hands", clip("wrist_flexion_left", 30, 1080, mbit_s=16), "wrist_flexion")

    def files(self) -> None:
        for name, length_s in (("5 s", 5), ("10 min", 600)):
            for ending in ("csv", "trc", "c3d"):
                self.assess(f"{name} of keypoints, {ending.upper()}", self.keypoints(length_s, ending), "arm_curl")

    def models(self) -> None:
        kinect = min(unpacked("kimore").glob("**/Es1/Raw/JointPosition*.csv"))
        formats.write_tracks(examined := self.folder / "fma.csv", [examine("fma_abduction_90", "left").track()])
        for info in self.suite.catalogue().models:
            if info.family == "fma":
                self.assess(f"`{info.name}`, one movement", examined, "fma_abduction_90", info.name, side="left")
            elif "kimore_1" in info.needs.exercises:
                self.assess(f"`{info.name}`, a Kinect recording", kinect, "kimore_1", info.name)
            else:
                self.assess(f"`{info.name}`, 10 min of keypoints", self.keypoints(600, "csv"), "arm_curl", info.name)

    def outputs(self) -> None:
        for export in ("trc", "mot", "c3d"):
            self.assess(f"Export {export}, 10 min of keypoints", self.keypoints(600, "csv"), "arm_curl", export=export)
        self.assess("Overlay, 30 s, 720p", filmed(30), export="overlay")

    def many(self) -> None:
        (clips := self.folder / "clips").mkdir()
        for number in range(FOLDER_CLIPS):
            (clips / f"{number}.mp4").symlink_to(filmed(5, 480))
        whole = timed(COMMAND, "assess", clips, "--exercise", EXERCISE, "--out", self.folder / "many")
        self.show(
            f"{FOLDER_CLIPS} clips of 5 s, 480p",
            whole.wall_s,
            whole.peak_mb,
            lambda way: [way.assess(path, exercise=EXERCISE, out=self.folder / "out") for path in clips.iterdir()],
        )

    def training(self) -> None:
        for kind, data in (("quality", "kimore"), ("recogniser", "kimore"), ("abnormality", "irds")):
            out = self.folder / kind
            whole = timed(COMMAND, "train", kind, f"--dataset={data}:{unpacked(data)}", "--folds=0", "--out", out)
            row(f"`train {kind}` on {data.upper()}, no folds", f"{whole.wall_s:.2f}", f"{whole.peak_mb:.0f}", "", "")

    def stages(self) -> None:
        """Memory is what Python and numpy hold at a stage's peak, which leaves out the decoder's and the networks'."""
        short, long = (self.stage_costs(filmed(length_s)) for length_s in (60, 600))
        heading("Stage", "1 min, s", "10 min, s", "Ratio", "1 min, MB", "10 min, MB")
        for name, (time_s, peak) in short.items():
            ratio = long[name][0] / time_s
            row(name, f"{time_s:.3f}", f"{long[name][0]:.3f}", f"{ratio:.1f}", f"{peak:.0f}", f"{long[name][1]:.0f}")

    def stage_costs(self, path: Path) -> dict[str, tuple[float, float]]:
        costs, suite = {}, self.suite

        def stage(name: str, work: Callable[[], Any]) -> Any:
            tracemalloc.start()
            result, peak = work(), tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            first = seconds(work)
            costs[name] = min([first, *(seconds(work) for _ in range(4 if first < 1 else 0))]), peak / 2**20
            return result

        exercise = next(each for each in suite.catalogue().exercises if each.id == EXERCISE)
        tracks = stage("Pose", lambda: suite.pose.track(path, TrackOptions(sample_rate_hz=exercise.sample_rate_hz)))
        stage("Writing keypoints", lambda: formats.write_tracks(self.folder / "joints.csv", tracks))
        stage("Reading keypoints", lambda: suite.pose.track(self.folder / "joints.csv", TrackOptions()))
        movement = stage("Angles", lambda: suite.signal.measure(tracks, MeasureOptions()))
        stage("Recognition", lambda: suite.scoring.recognise(movement))
        spans = [whole_span(movement, exercise)]
        recording = stage("Repetitions", lambda: described(RecordingOptions(), movement, spans, suite.signal))
        visit = Visit(Assessment(recordings=[recording]), (movement,))
        visit.assessment.findings.extend(stage("Default models", lambda: suite.scoring.score(visit, [])))
        for name in ("report.html", "assessment.json", "angles.csv", "markers.trc", "markers.c3d"):
            stage(f"`{name}`", partial(write_output, self.folder / name, visit, False))
        out = self.folder / "overlay.mp4"
        stage("Overlay", lambda: suite.pose.render_overlay(path, movement, recording.sets, False, out))
        return costs

    def keypoints(self, length_s: int, ending: str) -> Path:
        if not (path := self.folder / f"curls-{length_s}.{ending}").exists():
            track = simulate("arm_curl", repetitions=length_s // 3, period_s=3, rate_hz=30).track()
            if ending == "csv":
                formats.write_tracks(path, [track])
            else:
                formats.write_markers(path, self.suite.signal.measure([track], MeasureOptions()))
        return path


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ["REHABSCOPE_DATA_DIR"] = name
        with served() as (address, _), Client(address) as client:
            sweep = Sweep(Path(name), Suite(), client)
            sweep.suite.assess(filmed(5), exercise=EXERCISE)
            parts = {"videos": sweep.videos, "files": sweep.files, "models": sweep.models, "outputs": sweep.outputs}
            parts |= {"folder": sweep.many, "training": sweep.training, "stages": sweep.stages}
            heading("Input", "Command line, s", "Its peak MB", "Python, s", "gRPC, s")
            for part in sys.argv[1:] or parts:
                parts[part]()


if __name__ == "__main__":
    main()
