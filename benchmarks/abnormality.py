"""The abnormality models on recordings that no reference was fitted on: weakened arms, Pose Trainer, and video."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from references import unpacked, video
from rehabscope import formats
from rehabscope.errors import RehabscopeError
from rehabscope.joints import SIDES, opposite
from rehabscope.motion import Track
from rehabscope.plugin import Performance
from rehabscope.testkit import weakened
from rehabscope.training import Run, Sample
from rehabscope.v1 import Finding, KeypointHints, MeasureOptions, Recording, Set, TrackOptions
from rehabscope_anomaly import rehabscope_models
from rehabscope_lab.fitting import ask, fitted
from rehabscope_lab.projection import through_camera
from rehabscope_lab.recipe import find_recipe
from rehabscope_local import Suite
from symmetry import ONE_ARM, VIDEOS

SHARES = (0.75, 0.5, 0)
suite = Suite()
exercises = {exercise.id: exercise for exercise in suite.catalogue().exercises}
models = {model.info.name: model for model in rehabscope_models()}


def perform(track: Track, exercise: str, side: str, number: int = 1) -> Performance:
    kinematics = suite.signal.measure([track], MeasureOptions())
    span = Set(exercise=exercises[exercise], side=side, start_s=kinematics.times[0], end_s=kinematics.times[-1])
    recording = Recording(capture=kinematics.body.capture)
    return Performance(number, 1, recording, suite.signal.segment(kinematics, [span])[0], kinematics)


def severity(findings: Sequence[Finding], side: str = "") -> float:
    own = [f.value for f in findings if f.code == "joint_abnormality" and f.HasField("value") and side in ("", f.side)]
    return max(own, default=np.nan)


def healthy_visits() -> Iterator[tuple[str, str, dict[str, Track]]]:
    """The source, the exercise, and the track of each side: one track twice where both arms move together."""
    for name in ("lateral_raise_front", "shoulder_abduction_legs_cut_off", "elbow_flexion_arms_out", "curl_front"):
        body = suite.signal.measure(
            suite.pose.track(video(name), TrackOptions(sample_rate_hz=15)), MeasureOptions()
        ).body
        yield "The four frontal videos", VIDEOS[name], dict.fromkeys(SIDES, body)
    for path in sorted(unpacked("kimore").glob("CG/*/*/Es1/Raw/JointPosition*")):
        yield "KIMORE's bar lift, as shoulder flexion", "shoulder_flexion", dict.fromkeys(SIDES, _read(path))
    irds = unpacked("irds")
    for person in sorted({path.name[:3] for path in irds.glob("[13]*.txt")}):
        for exercise, gestures in ONE_ARM.items():
            paths = (sorted(irds.glob(f"{person}_[0-9][0-9]_{gesture}_*_1_[a-zA-Z]*.txt"))[:3] for gesture in gestures)
            for pair in zip(*paths, strict=False):
                yield "IRDS, in the reference", exercise, dict(zip(SIDES, map(_read, pair), strict=True))


def weakened_arms() -> None:
    results, random = defaultdict(list), np.random.default_rng(0)
    for number, (source, exercise, tracks) in enumerate(healthy_visits()):
        together = tracks["left"] is tracks["right"]
        for seen in ("depth", "camera") if tracks["left"].capture.depth_measured else ("video",):
            for side in SIDES if "videos" in source else [SIDES[number % 2]]:
                answers = []
                try:
                    for share in (1, *SHARES):
                        own = {side: weakened(tracks[side], side, share), opposite(side): tracks[opposite(side)]}
                        own = {"both": own[side]} if together else own
                        filmed = {s: through_camera(t, random) if seen == "camera" else t for s, t in own.items()}
                        visit = [perform(t, exercise, s, n) for n, (s, t) in enumerate(filmed.items(), 1)]
                        answers.append(ask(models["abnormality"], visit))
                except RehabscopeError:  # a repetition of under a second
                    continue
                whole, *less = (severity(findings, side) for findings in answers)
                named = [findings[0].label for findings in answers]
                results[source, seen].append(
                    [less[0] < less[1] < less[2], named[0] in SIDES, *(n == side for n in named[1:]), whole, *less]
                )
    print("| Source | Seen by | Arms | In order | Side named at 100% | Side right at 75%, 50%, 0 | Median severities |")
    print("|---" * 7 + "|")
    for (source, seen), rows in results.items():
        shares, medians = np.mean(rows, axis=0)[:5], np.nanmedian(rows, axis=0)[5:]
        right, severities = ", ".join(f"{s:.0%}" for s in shares[2:]), ", ".join(f"{m:.1f}" for m in medians)
        print(f"| {source} | {seen} | {len(rows)} | {shares[0]:.0%} | {shares[1]:.0%} | {right} | {severities} |")


def pose_trainer() -> None:
    """Its clips name no people, so each good one is held against a reference from the other good ones."""
    print("\n| Pose Trainer | Model | Reference | Good, bad judged | AUROC | Good, bad flagged |\n" + "|---" * 6 + "|")
    for folder, exercise in (("bicep", "arm_curl"), ("shoulderpress", "shoulder_press")):
        paths = sorted((unpacked("pose_trainer") / folder).glob("*.npy"))
        sets = {path.stem: _near_arm(_read(path, KeypointHints(frame_rate_hz=30)), exercise) for path in paths}
        good = [name for name in sets if "good" in name]
        if exercise in models["correlation"].info.needs.exercises:
            _rated(
                exercise,
                "abnormality",
                "shipped",
                {n: severity(ask(models["abnormality"], [p])) for n, p in sets.items()},
            )
        for kind in ("abnormality", "correlation", "autoencoder"):
            try:
                scores = {name: _against(kind, [sets[g] for g in good if g != name], [sets[name]])[0] for name in good}
            except RehabscopeError as error:
                print(f"| {exercise} | {kind} | its good clips | {error} | | |")
                continue
            bad = [name for name in sets if name not in good]
            scores |= dict(zip(bad, _against(kind, [sets[g] for g in good], [sets[b] for b in bad]), strict=True))
            _rated(exercise, kind, "its good clips", scores)


def _near_arm(track: Track, exercise: str) -> Performance:
    """They are filmed from the side, which the catalogue does not list for a press."""
    performance = perform(track, exercise, "both")
    performance = perform(track, exercise, performance.kinematics.near_side())
    performance.set.exercise.views.append("side")
    return performance


def _against(kind: str, healthy: Sequence[Performance], judged: Sequence[Performance]) -> list[float]:
    samples = [Sample(str(number), performance, np.nan) for number, performance in enumerate(healthy)]
    with fitted(find_recipe(suite.plugins, kind, device="cpu"), samples, Run((0, 1))) as model:
        return [severity(ask(model, [performance])) for performance in judged]


def _rated(exercise: str, model: str, reference: str, scores: dict[str, float]) -> None:
    good, bad = (np.array([s for name, s in scores.items() if word in name and s >= 0]) for word in ("good", "bad"))
    auroc = roc_auc_score([0] * len(good) + [1] * len(bad), np.r_[good, bad])
    flagged = f"{(good >= 1).sum()}, {(bad >= 1).sum()}"
    print(f"| {exercise} | {model} | {reference} | {len(good)}, {len(bad)} | {auroc:.2f} | {flagged} |")


def healthy_videos() -> None:
    print("\n| Model | Verdicts on healthy people's videos | Borderline | Abnormal |\n|---|---|---|---|")
    clips = VIDEOS | {
        "curl_side": "arm_curl",
        "shoulder_press_side": "shoulder_press",
        "lateral_raise_side": "shoulder_abduction",
    }
    sets = [
        perform(suite.pose.track(video(n), TrackOptions(sample_rate_hz=15))[0], e, "both") for n, e in clips.items()
    ]
    for name, model in models.items():
        labels = [f.label for each in sets for f in ask(model, [each]) if f.code == "joint_abnormality" and f.label]
        print(f"| {name} | {len(labels)} | {labels.count('borderline')} | {labels.count('abnormal')} |")


def _read(path: Path, hints: KeypointHints | None = None) -> Track:
    return max(formats.read_keypoints(path, hints or KeypointHints()), key=lambda track: track.confidence.sum())


if __name__ == "__main__":
    weakened_arms()
    pose_trainer()
    healthy_videos()
