"""How lopsided healthy people look, which the side comparison's limits must lie above."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from references import unpacked, video
from rehabscope.errors import RehabscopeError
from rehabscope.plugin import Performance
from rehabscope.v1 import MeasureOptions, Recording, Set, TrackOptions
from rehabscope_anomaly.sides.differences import Difference, differences
from rehabscope_anomaly.sides.pairing import Pair, pair_up
from rehabscope_local import Suite

VIDEOS = {
    "curl_front": "arm_curl",
    "elbow_flexion_arms_out": "arm_curl",
    "shoulder_press_front": "shoulder_press",
    "lateral_raise_front": "shoulder_abduction",
    "shoulder_abduction_legs_cut_off": "shoulder_abduction",
    "chest_press_seated": "chest_press",
    "squat_oblique": "squat",
    "squat_5fps": "squat",
}
# IntelliRehabDS's gestures, by the joints that they move. Its healthy people are numbered 1xx and 3xx.
ONE_ARM = {"arm_curl": (1, 0), "shoulder_flexion": (3, 2), "shoulder_abduction": (5, 4)}
suite = Suite()
exercises = {exercise.id: exercise for exercise in suite.catalogue().exercises}


def perform(path: Path, exercise: str, side: str = "both") -> list[Performance]:
    try:
        kinematics = suite.signal.measure(suite.pose.track(path, TrackOptions(sample_rate_hz=15)), MeasureOptions())
    except RehabscopeError:
        return []
    span = Set(exercise=exercises[exercise], side=side, start_s=kinematics.times[0], end_s=kinematics.times[-1])
    return [Performance(1, 1, Recording(), suite.signal.segment(kinematics, [span])[0], kinematics)]


def visits() -> Iterator[tuple[str, list[Performance]]]:
    for name, exercise in VIDEOS.items():
        performances = perform(video(name), exercise)
        yield f"Video, {performances[0].set.view}", performances
    for number, limbs in ((1, "arms"), (5, "legs")):
        for path in sorted(unpacked("kimore").glob(f"CG/*/*/Es{number}/Raw/JointPosition*")):
            yield f"KIMORE, {limbs}", perform(path, f"kimore_{number}")
    irds = unpacked("irds")
    for path in sorted(irds.glob("[13]??_[0-9][0-9]_6_*_1_[a-zA-Z]*.txt")):
        yield "IRDS, both arms", perform(path, "shoulder_flexion")
    for person in sorted({path.name[:3] for path in irds.glob("[13]*.txt")}):
        for exercise, gestures in ONE_ARM.items():
            lefts, rights = (
                sorted(irds.glob(f"{person}_[0-9][0-9]_{gesture}_*_1_[a-zA-Z]*.txt")) for gesture in gestures
            )
            for left, right in zip(lefts, rights, strict=False):
                yield (
                    "IRDS, a recording for each arm",
                    perform(left, exercise, "left") + perform(right, exercise, "right"),
                )


def main() -> None:
    found: dict[tuple[str, str], list[Difference]] = defaultdict(list)
    for source, performances in visits():
        for pair in pair_up(performances):
            for difference in differences(pair) if isinstance(pair, Pair) else ():
                found[source, difference.kind].append(difference)
    print("| Source | Compared | Pairs | Median | 95% | Largest | Borderline | Abnormal |\n" + "|---" * 8 + "|")
    for (source, kind), group in found.items():
        gaps = [abs(d.left - d.right) / (1 if kind == "held" else max(d.left, d.right) / 100) for d in group]
        spread = " | ".join(f"{gap:.0f}{'°' if kind == 'held' else '%'}" for gap in np.quantile(gaps, [0.5, 0.95, 1]))
        labels = [difference.label for difference in group]
        flagged = f"{labels.count('borderline')} | {labels.count('abnormal')}"
        print(f"| {source} | {kind} | {len(group)} | {spread} | {flagged} |")


if __name__ == "__main__":
    main()
