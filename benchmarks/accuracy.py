"""Errors of the angles against motion capture, beside MediaPipe's, and how well the stated uncertainty covers them."""

import json
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

import peer
import references
from references import Reference
from rehabscope.joints import BLAZEPOSE, LIMBS, both
from rehabscope.motion import Floats, Kinematics, Track
from rehabscope.series import lowpass
from rehabscope.v1 import MeasureOptions, TrackOptions
from rehabscope_lab.projection import through_camera
from rehabscope_local import Suite
from rehabscope_signal.body_angles import body_angles

type Angles = Mapping[str, Floats]
HINGES = both("knee_flexion", "elbow_flexion")
KINDS = ("knee_flexion", "elbow_flexion", "shoulder_elevation", "hip_flexion", "trunk_flexion")
MEDIAPIPE = """
import json, sys, cv2, mediapipe
rows, capture = [], cv2.VideoCapture(sys.argv[1])
with mediapipe.solutions.pose.Pose(model_complexity=1) as pose:
    while (picture := capture.read()[1]) is not None:
        found = pose.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).pose_world_landmarks
        points = [[p.x, p.y, p.z] for p in found.landmark] if found else [[float("nan")] * 3] * 33
        rows.append([capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, points])
print(json.dumps(rows))
"""
suite = Suite()


@dataclass(frozen=True, eq=False)
class Trial:
    times: Floats
    angles: Angles
    truth: Reference
    uncertainty: Angles | None = None

    def errors(self, name: str) -> Floats:
        """At the times that the reference covers. NaN where nothing was reported."""
        true = body_angles(self.truth.at(self.times))[name]
        return np.where(np.isfinite(true), np.abs(self.angles[name] - true), np.inf)


def measured(tracks: Sequence[Track]) -> Kinematics:
    return suite.signal.measure(tracks, MeasureOptions())


def ours(tracks: Sequence[Track], truth: Reference) -> Trial:
    kinematics = measured(tracks)
    return Trial(kinematics.times, kinematics.angles, truth, kinematics.uncertainty)


def tracked(video: Path) -> list[Track]:
    return suite.pose.track(video, TrackOptions(sample_rate_hz=15))


def flat(tracks: Sequence[Track]) -> list[Track]:
    """As OpenPose and the like give them."""
    return [replace(track, positions=None) for track in tracks]


def theirs(video: Path, truth: Reference) -> Trial:
    """MediaPipe's world landmarks on every frame, smoothed at 4 Hz."""
    rows = json.loads(subprocess.run([peer.python(), "-c", MEDIAPIPE, video], capture_output=True, check=True).stdout)
    times, points = (np.array(column) for column in zip(*rows, strict=True))
    angles = body_angles(points[:, [BLAZEPOSE.index(joint) for joint in LIMBS]])
    return Trial(times, {name: lowpass(a, 1 / np.median(np.diff(times)), 4) for name, a in angles.items()}, truth)


def pooled(trials: Iterable[Trial], ending: str) -> tuple[Floats, Floats]:
    """The errors of the angles whose names end so, and their stated uncertainties."""
    pairs = [
        (trial.errors(name), trial.uncertainty[name] if trial.uncertainty else np.full(len(trial.times), np.nan))
        for trial in trials
        for name in trial.angles
        if name.endswith(ending)
    ]
    errors, stated = np.concatenate(pairs, axis=1)
    return errors[~np.isinf(errors)], stated[~np.isinf(errors)]


def table(title: str, columns: Sequence[str], rows: Mapping[str, Sequence[Trial]]) -> None:
    heads = ["", *columns, "Mean", "Measured", "Within 1 SD", "Within 2 SD"]
    print(f"\n{title}\n\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for label, trials in rows.items():
        pools = [pooled(trials, column) for column in columns]
        means = [np.nanmean(errors) for errors, _ in pools]
        errors, stated = np.concatenate(pools, axis=1)
        known = np.isfinite(errors)
        covered = [f"{np.mean((errors < n * stated)[known]):.0%}" if trials[0].uncertainty else "" for n in (1, 2)]
        cells = [label, *(f"{mean:.1f}" for mean in (*means, np.mean(means))), f"{known.mean():.0%}", *covered]
        print(f"| {' | '.join(cells)} |")


def disagreement(trials: Sequence[Trial]) -> float:
    """The mean difference between two cameras' knee and elbow angles."""
    at = trials[0].truth.times
    curves = [[np.interp(at, trial.times, trial.angles[name]) for name in HINGES] for trial in trials]
    return float(np.nanmean([np.abs(np.subtract(one, other)) for one, other in combinations(curves, 2)]))


def main() -> None:
    for title, columns, clips in (
        ("Squat, against motion capture", HINGES, {"squat_oblique": references.squat()}),
        ("Balance, against triangulation", KINDS, {f"balance_cam{n}": references.balance(n) for n in range(1, 5)}),
    ):
        videos = [(path := references.video(name), tracked(path), truth) for name, truth in clips.items()]
        rows = {
            "rehabscope": [ours(tracks, truth) for _, tracks, truth in videos],
            "rehabscope, image points alone": [ours(flat(tracks), truth) for _, tracks, truth in videos],
            "MediaPipe": [theirs(path, truth) for path, _, truth in videos],
        }
        table(title, columns, rows)
    print("\nTwo cameras differ by: " + "; ".join(f"{name} {disagreement(t):.1f}°" for name, t in rows.items()))

    random = np.random.default_rng(0)
    views = [
        ([through_camera(markers, random)], Reference(markers.times, references.limbs_of(markers)))
        for markers in references.vicon(range(8, 11))  # the prior was trained on the others
    ]
    rows = {
        "Image points and a depth hint": [ours(*view) for view in views],
        "Image points alone": [ours(flat(tracks), truth) for tracks, truth in views],
    }
    table(f"{len(views)} UI-PRMD marker recordings through simulated cameras", KINDS, rows)


if __name__ == "__main__":
    main()
