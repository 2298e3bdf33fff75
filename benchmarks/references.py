"""The recordings whose true movement is known, read from the folder of test data."""

import json
import os
import tarfile
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from rehabscope import formats
from rehabscope.joints import LIMBS
from rehabscope.motion import Floats, Track
from rehabscope.series import bridged
from rehabscope.settings import cache_dir
from rehabscope.v1 import KeypointHints

DATA = Path(os.environ.get("REHABSCOPE_TEST_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
_CAPTURE_LAG_S = 0.01  # of the squat's video behind its motion capture
_SEGMENTS = {"shoulder": "humerus", "elbow": "ulna", "wrist": "hand", "hip": "femur", "knee": "tibia", "ankle": "talus"}
_VICON_HZ = 100


@dataclass(frozen=True, eq=False)
class Reference:
    times: Floats
    limbs: Floats  # (frames, 12, 3) metres, y down

    def at(self, times: Floats) -> Floats:
        """NaN beyond the reference's ends."""
        paths = self.limbs.reshape(len(self.times), -1).T
        return np.stack([np.interp(times, self.times, p, np.nan, np.nan) for p in paths], axis=1).reshape(-1, 12, 3)


def video(name: str) -> Path:
    if not (path := DATA / "videos" / f"{name}.mp4").is_file():
        raise SystemExit(f"{path} is missing. Set REHABSCOPE_TEST_DATA to the folder of test data.")
    return path


def unpacked(name: str) -> Path:
    """An archive's folder, in the cache."""
    folder = cache_dir() / "benchmarks" / name
    if not folder.is_dir():
        if not (path := DATA / f"{name}.tar.xz").is_file():
            raise SystemExit(f"{path} is missing. Set REHABSCOPE_TEST_DATA to the folder of test data.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, tarfile.open(path) as archive:
            archive.extractall(scratch)
            Path(scratch, name).replace(folder)
    return folder


def squat() -> Reference:
    """The origins of the segments of OpenCap's motion capture."""
    capture = json.loads((unpacked("ground_truth") / "squat_mocap.json").read_text())
    names = (f"{_SEGMENTS[part]}_{side[0]}" for side, _, part in (joint.partition("_") for joint in LIMBS))
    limbs = np.stack([capture["bodies"][name]["translation"] for name in names], axis=1)
    return Reference(np.array(capture["time"]) + _CAPTURE_LAG_S, limbs * [1, -1, -1])


def balance(camera: int) -> Reference:
    """Pose2Sim's triangulation, in the axes of one of its four cameras."""
    folder = unpacked("ground_truth")
    lines = (folder / "balance_triangulated.trc").read_text().splitlines()
    names, table = lines[3].split()[2:], np.loadtxt(lines[5:])
    wanted = [names.index(side[0].upper() + part.title()) for side, _, part in (j.partition("_") for j in LIMBS)]
    world = table[:, 2:].reshape(len(table), -1, 3)[:, wanted][..., [2, 0, 1]]
    lens = tomllib.loads((folder / "calibration.toml").read_text())[f"cam_{camera:02}"]
    turn = Rotation.from_rotvec(lens["rotation"]).as_matrix()
    return Reference(table[:, 1] - table[0, 1], world @ turn.T + lens["translation"])


def vicon(people: range) -> list[Track]:
    """UI-PRMD's marker recordings of these people, who are numbered from 1 to 10."""
    files = sorted(unpacked("uiprmd").glob("*/Vicon/Positions/*.txt"))
    hints = KeypointHints(frame_rate_hz=_VICON_HZ)
    return [formats.read_keypoints(file, hints)[0] for file in files if int(file.name[5:7]) in people]


def limbs_of(track: Track) -> Floats:
    return bridged(np.stack([track.position(joint) for joint in LIMBS], axis=1))
