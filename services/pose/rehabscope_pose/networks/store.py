"""The cache of converted networks."""

from dataclasses import dataclass
from pathlib import Path

from rehabscope.errors import NotSetUp

_FOLDER = "networks-1"  # the number changes whenever the conversion's output does


@dataclass(frozen=True)
class Graph:
    name: str
    outputs: dict[str, str]  # our name: the TensorFlow Lite tensor's
    darkest: float = 0.0  # the input value for black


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
    return [graph for graph in _GRAPHS if not (folder / f"{graph.name}.onnx").is_file()]


def _fill(folder: Path) -> None:
    from filelock import FileLock

    from rehabscope.weights import fetch
    from rehabscope_pose.networks.conversion import to_onnx

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (graphs := _absent(folder)):  # another process was first
            return
        sources = fetch(graph.name for graph in graphs)
        for graph in graphs:
            unfinished = folder / f"{graph.name}.part"
            unfinished.write_bytes(to_onnx(sources[graph.name], graph.outputs, graph.darkest).SerializeToString())
            unfinished.replace(unfinished.with_suffix(".onnx"))
