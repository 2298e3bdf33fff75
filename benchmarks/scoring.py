"""Times each quality model on a real video, beside the pose that comes before it."""

import time

from clips import clip
from rehabscope.plugin import Performance
from rehabscope.v1 import MeasureOptions, Recording, Set, TrackOptions
from rehabscope_local import Suite

SECONDS = 30  # a usual set


def main() -> None:
    suite = Suite()
    exercise = next(exercise for exercise in suite.catalogue().exercises if exercise.id == "kimore_1")
    suite.pose.load(hands=False)
    # A raise is not KIMORE's lift, but it is near enough that every model works through it to a score.
    path, start = clip("lateral_raise_front", SECONDS), time.perf_counter()
    tracks = suite.pose.track(path, TrackOptions(sample_rate_hz=exercise.sample_rate_hz))
    pose_s = time.perf_counter() - start
    kinematics = suite.signal.measure(tracks, MeasureOptions())
    (found,) = suite.signal.segment(kinematics, [Set(exercise=exercise, side="both", end_s=SECONDS)])
    print(f"Pose took {pose_s:.1f} s.\n\n| Model | First set, with loading | Each later set |\n|---|---|---|")
    for _, model in suite.plugins.offers("rehabscope_models"):
        if model.info.family == "quality":
            shares = []
            for _ in range(2):
                start = time.perf_counter()
                (finding,) = model.score([Performance(1, 1, Recording(), found, kinematics)], "")
                shares.append(f"{(time.perf_counter() - start) / pose_s:.1%}")
                if not finding.HasField("value"):
                    raise SystemExit(f"{model.info.name} abstained, so its time means nothing. {finding.evidence}")
            print(f"| `{model.info.name}` | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
