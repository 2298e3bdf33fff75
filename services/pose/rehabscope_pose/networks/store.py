"""The cache of converted networks."""

from dataclasses import dataclass
from pathlib import Path

from rehabscope.errors import NotSetUp

_FOLDER = "networks-1"  # the number changes whenever the conversion's output does


@dataclass(frozen=True, eq=False)
class Graph:
    name: str
    outputs: dict[str, str]  # our name: the TensorFlow Lite tensor's
    darkest: float = 0.0  # the input value for black

    @property
    def calibration(self) -> Path:
        """Where a network has one, it also comes with 8-bit middle layers. benchmarks/calibration.py writes it."""
        return Path(__file__).with_name(f"{self.name}.npz")

    def file(self, folder: Path, integer: bool = False) -> Path:
        return folder / f"{self.name}{'.int8' if integer and self.calibration.exists() else ''}.onnx"


_BOXES = {"boxes": "Identity", "scores": "Identity_1"}
BODY_DETECTOR = Graph("pose_detection", _BOXES, darkest=-1.0)
BODY = Graph(
    "pose_landmark_full", {"points": "Identity", "presence": "Identity_1", "heat": "Identity_3", "world": "Identity_4"}
)
PALM_DETECTOR = Graph("palm_detection_full", _BOXES)
HAND = Graph(
    "hand_landmark_full",
    {"points": "Identity", "presence": "Identity_1", "handedness": "Identity_2", "world": "Identity_3"},
)
_GRAPHS = (BODY_DETECTOR, BODY, PALM_DETECTOR, HAND)


def prepare(cache: Path) -> Path:
    """The folder of ONNX files in a cache, filled first if need be. A full cache may be read-only."""
    folder = cache / _FOLDER
    if _absent(folder):
        try:
            _fill(folder)
        except OSError as error:
            raise NotSetUp(
                f"The networks cannot be saved in {cache} ({error.strerror}). Set REHABSCOPE_CACHE_DIR to a folder "
                "that can be written."
            ) from error
    return folder


def _absent(folder: Path) -> list[Graph]:
    return [graph for graph in _GRAPHS if not (graph.file(folder).is_file() and graph.file(folder, True).is_file())]


def _fill(folder: Path) -> None:
    import numpy as np
    from filelock import FileLock

    from rehabscope.weights import fetch
    from rehabscope_pose.networks.conversion import to_onnx
    from rehabscope_pose.networks.quantisation import quantised

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (graphs := _absent(folder)):  # another process was first
            return
        sources = fetch(graph.name for graph in graphs)
        for graph in graphs:
            models = {False: to_onnx(sources[graph.name], graph.outputs, graph.darkest)}
            if graph.calibration.exists():
                models[True] = quantised(models[False], dict(np.load(graph.calibration)))
            for integer, model in models.items():
                unfinished = folder / f"{graph.name}.part"
                unfinished.write_bytes(model.SerializeToString())
                unfinished.replace(graph.file(folder, integer))
