"""Simulated Fugl-Meyer clips, each with the scores that its script earns by the form's criteria."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rehabscope.joints import SIDES, opposite
from rehabscope.testkit import OUTFITS, Camera, Fault, examine, film

_BENDS = {
    "bends at once": (Fault(elbow_bend_deg=70), 0),
    "bends later": (Fault(elbow_bend_deg=70, onset_deg=45), 1),
    "half way": (Fault(range_scale=0.5), 1),
    "still": (Fault(range_scale=0), 0),
}
_DRIFTS = {
    "drifts at once": (Fault(drift_deg=55, over_deg=15, elbow_bend_deg=15, range_scale=0.8), 0),
    "drifts later": (Fault(drift_deg=55, onset_deg=45, over_deg=20, elbow_bend_deg=15), 1),
}
SCRIPTS: dict[str, dict[str, tuple[Fault, dict[str, int]]]] = {
    "fma_synergies": {
        "healthy": (Fault(), {"5": 2, "7": 2, "9": 2, "10": 2}),
        "low elbow": (Fault({"elevation": (0, 0.2)}), {"5": 1, "7": 2, "10": 2}),
        "half bent": (Fault({"elbow": (0, 0.55)}), {"5": 2, "7": 1, "9": 2}),
        "never bent": (Fault({"elbow": (0, 0)}), {"5": 2, "7": 0, "9": 2}),
        "half straightened": (Fault({"elbow": (0.55, 1)}), {"5": 2, "7": 2, "10": 1}),
        "never straightened": (Fault({"elbow": (1, 1)}), {"5": 2, "10": 0}),
        "own knee": (Fault({"plane": (0.25, 1)}), {"5": 2, "7": 2, "9": 1}),
        "still": (Fault(range_scale=0), {"5": 0, "7": 0}),
    },
    **{
        movement: {"healthy": (Fault(), {item: 2})} | {name: (f, {item: score}) for name, (f, score) in faults.items()}
        for movement, item, faults in (
            ("fma_flexion_90", "13", _BENDS | _DRIFTS),
            ("fma_abduction_90", "15", _BENDS),
            ("fma_flexion_180", "16", _BENDS),
        )
    },
    "fma_finger_to_nose": {
        "healthy": (Fault(), {"31": 2, "32": 2, "33": 2}),
        "slight tremor, slow": (Fault(tremor_deg=2, slowness=1.5), {"31": 1, "32": 2, "33": 1}),
        "marked tremor, very slow": (Fault(tremor_deg=6, slowness=2), {"31": 0, "33": 0}),
        "always beside": (Fault(misses_m=(0.08,)), {"31": 2, "32": 1, "33": 2}),
        "all over": (Fault(misses_m=(0.17, -0.06, 0.14, -0.05, 0.2)), {"31": 2, "32": 0, "33": 2}),
    },
}
# Towards the tested side, as docs/fugl-meyer-filming.md asks.
_BEARINGS_DEG = {
    "fma_synergies": (0, 35),
    "fma_flexion_90": (35, 65),
    "fma_abduction_90": (-15, 15),
    "fma_flexion_180": (45, 90),
    "fma_finger_to_nose": (-10, 20),
}


@dataclass(frozen=True)
class Clip:
    movement: str
    script: str
    side: str
    scores: dict[str, int]
    path: Path


def filmed(person: int, folder: Path, movements: tuple[str, ...] = tuple(SCRIPTS)) -> Iterator[Clip]:
    """One person's clips: of each movement the unaffected arm, and then the other with each script."""
    random, side = np.random.default_rng(person), SIDES[person % 2]
    height_m, distance_m = random.uniform(1.5, 1.95), random.uniform(2.2, 2.8)
    for movement in movements:
        bearing, fast = random.uniform(*_BEARINGS_DEG[movement]), movement == "fma_finger_to_nose"
        scripts = [(opposite(side), "unaffected", SCRIPTS[movement]["healthy"])]
        for arm, name, (fault, scores) in scripts + [(side, *script) for script in SCRIPTS[movement].items()]:
            pace = (
                {"attempts": 5, "period_s": 1.6, "rate_hz": 30}
                if fast
                else {"attempts": 2, "period_s": 3, "rate_hz": 15}
            )
            motion = examine(movement, arm, fault, height_m=height_m, **pace)
            turned = (bearing + random.uniform(-5, 5)) * (1 if arm == "left" else -1)
            camera, outfit = Camera(turned, distance_m, width_px=720, height_px=720), OUTFITS[person % len(OUTFITS)]
            path = film(folder / f"{person} {name} {movement}_{arm}.mp4", motion, camera=camera, outfits=[outfit])
            yield Clip(movement, name, arm, scores, path)
