"""Records how large each channel of the landmark networks gets, for their 8-bit layers, and measures the cost.

The cost is measured on other people than the calibration saw. Run it when the conversion changes, and raise the
number of the cache's folder.
"""

import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import onnx

from references import video
from rehabscope.motion import Floats
from rehabscope.settings import cache_dir
from rehabscope_pose.following import follow
from rehabscope_pose.networks import runtime, store
from rehabscope_pose.networks.quantisation import layers, quantised
from rehabscope_pose.observation import Observer
from rehabscope_pose.picture import Pixels
from rehabscope_pose.video import open_video

SEEN = (
    *("curl_front", "curl_side", "chest_press_seated", "elbow_flexion_arms_out", "fist_open_close_left"),
    *("elbow_then_pronation", "sit_stand_arms_out_front", "squat_5fps", "balance_cam2"),
)
UNSEEN = ("squat_oblique", "sit_to_stand_side_10bit", "phone_hevc_rotated_person", "fist_open_close_fast_left")
# The layers that become integers, by their place in the graph. The first few are too narrow to gain, and the
# heads need their precision. Then the side of the picture, and the points that are compared.
NETWORKS = {store.BODY: (range(7, 95), 256, np.r_[11:17, 23:29]), store.HAND: (range(7, 91), 224, np.r_[:21])}
FOLDER = store.prepare(cache_dir())


def crops(names: Sequence[str]) -> dict[store.Graph, list[Pixels]]:
    found: dict[store.Graph, list[Pixels]] = {graph: [] for graph in NETWORKS}
    observer = Observer(FOLDER, "cpu")
    with ThreadPoolExecutor(2) as pool:
        for name in names:
            with open_video(video(name), 1.5) as opened:
                for picture, seen in follow(observer, opened.pictures(), True, pool, 2):
                    for graph, readings in ((store.BODY, seen.bodies), (store.HAND, seen.hands)):
                        found[graph] += [picture.cut(reading.wanted, NETWORKS[graph][1]) for reading in readings]
    return found


def varied(pictures: Sequence[Pixels]) -> Iterator[Pixels]:
    """Each picture, then with other colours, light, framing and grain, since a few rooms do not stand for all."""
    random = np.random.default_rng(0)
    for picture in pictures:
        yield picture
        side = len(picture)
        turn = cv2.getRotationMatrix2D((side / 2, side / 2), random.normal(0, 15), random.uniform(0.75, 1.3))
        other = cv2.warpAffine(picture, turn, (side, side))[:, ::-1, random.permutation(3)] / 255
        other = other ** random.uniform(0.5, 2) * random.uniform(0.6, 1.4) + random.normal(0, 0.02, other.shape)
        yield (other.clip(0, 1) * 255).astype(np.uint8)


def loaded(model: onnx.ModelProto) -> runtime.Network:
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, "trial.onnx"))
        return runtime.load(Path(folder), store.Graph("trial", {}), "cpu")


def calibrate(model: onnx.ModelProto, places: range, pictures: Sequence[Pixels]) -> dict[str, Floats]:
    chosen = {model.graph.node[place].output[0] for place in places}
    names = [last.output[0] for _, last in layers(model.graph) if last.output[0] in chosen]
    probe = onnx.load_from_string(model.SerializeToString())
    del probe.graph.output[:]
    probe.graph.output.extend(onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, None) for n in names)
    rows = [[(np.abs(t).max(axis=(1, 2)), t.mean(axis=(1, 2))) for t in out] for out in map(loaded(probe), pictures)]
    by_tensor = zip(names, map(np.array, zip(*rows, strict=True)), strict=True)
    return {name: np.array([v[:, 0].max(axis=0), v[:, 1].mean(axis=0)], np.float16) for name, v in by_tensor}


def points(network: runtime.Network, graph: store.Graph, pictures: Sequence[Pixels]) -> tuple[Floats, float]:
    """In the crop's pixels, and the milliseconds for each picture."""
    start = time.perf_counter()
    raw = np.array([network(picture)[0].reshape(-1, 5 if graph is store.BODY else 3) for picture in pictures])
    return raw[:, NETWORKS[graph][2], :2], (time.perf_counter() - start) / len(pictures) * 1000


def main() -> None:
    seen, unseen = crops(SEEN), crops(UNSEEN)
    print(
        "| Network | Float, ms | 8-bit, ms | Points move, px | A crop 1 px aside moves them, px |\n" + "|---" * 5 + "|"
    )
    for graph, (places, *_) in NETWORKS.items():
        model, pictures = onnx.load(graph.file(FOLDER)), unseen[graph]
        calibration = calibrate(model, places, list(varied(seen[graph])))
        np.savez_compressed(graph.calibration, allow_pickle=False, **calibration)
        exact, float_ms = points(loaded(model), graph, pictures)
        rounded, integer_ms = points(loaded(quantised(model, calibration)), graph, pictures)
        aside, _ = points(loaded(model), graph, [np.roll(picture, 1, axis=1) for picture in pictures])
        moved, jitter = (np.linalg.norm(other - exact, axis=-1).mean() for other in (rounded, aside - [1, 0]))
        print(f"| {graph.name} | {float_ms:.1f} | {integer_ms:.1f} | {moved:.2f} | {jitter:.2f} |")


if __name__ == "__main__":
    main()
