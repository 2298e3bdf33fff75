"""Runs a network on one picture at a time from many threads: each on its own core, or batched on a GPU."""

import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

import cv2
import numpy as np

from rehabscope.errors import BadRequest, NotSetUp
from rehabscope.motion import Floats
from rehabscope_pose.networks.store import Graph
from rehabscope_pose.picture import Pixels

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # on by default, and read when the library loads
import onnxruntime

type Network = Callable[[Pixels], list[Floats]]
"""From one picture to the graph's outputs, in the order of `Graph.outputs`."""

GPU_BATCH = 16
# Without these instructions (AVX-512 VNNI and AVX-VNNI), 8-bit sums either overflow or are slower than floats.
_HAS_VNNI = cv2.checkHardwareSupport(23) or cv2.checkHardwareSupport(28)
_PROVIDERS = {
    "cpu": ("CPUExecutionProvider", {}),
    # The default search tries every algorithm at the start, and TF32 keeps only ten bits.
    "cuda": ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}),
}
_NO_CUDA = (
    "CUDA was asked for, but ONNX Runtime cannot use it here. Install onnxruntime-gpu in place of onnxruntime "
    "on a machine with an NVIDIA GPU, or use --device cpu."
)


def check_device(device: str) -> None:
    if device not in _PROVIDERS:
        raise BadRequest(f"There is no device {device!r}. Use cpu or cuda.")
    if _PROVIDERS[device][0] not in onnxruntime.get_available_providers():
        raise NotSetUp(_NO_CUDA)


def load(folder: Path, graph: Graph, device: str) -> Network:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # whole frames on separate cores scale better than one frame on all
    options.log_severity_level = 3
    if device == "cuda":
        onnxruntime.preload_dlls()
    try:
        file = graph.file(folder, integer=device == "cpu" and _HAS_VNNI)
        session = onnxruntime.InferenceSession(file, options, providers=[_PROVIDERS[device]], enable_fallback=False)
    except Exception as error:  # its errors share no base class
        damaged = f"The cached network {graph.name} is damaged. Delete {folder} and run again."
        raise NotSetUp(_NO_CUDA if device == "cuda" else damaged) from error
    if session.get_providers()[0] != _PROVIDERS[device][0]:  # it falls back to the CPU with only a warning
        raise NotSetUp(_NO_CUDA)

    def run(pictures: Pixels) -> list[Floats]:
        return list(session.run(None, {"pictures": pictures}))

    def run_filled(pictures: Pixels) -> list[Floats]:
        """With repeats, since ONNX Runtime plans every convolution anew whenever the batch's size changes."""
        return run(np.resize(pictures, (GPU_BATCH, *pictures.shape[1:])))

    return batched(run_filled) if device == "cuda" else lambda picture: [output[0] for output in run(picture[None])]


def batched(run: Callable[[Pixels], list[Floats]]) -> Network:
    """Gather the pictures that arrive while one batch runs into the next."""
    waiting: queue.SimpleQueue[tuple[Pixels, Future[list[Floats]]]] = queue.SimpleQueue()

    def serve() -> None:
        while True:
            batch = [waiting.get()]
            while len(batch) < GPU_BATCH and not waiting.empty():
                batch.append(waiting.get())
            try:
                outputs = run(np.stack([picture for picture, _ in batch]))
            except Exception as error:
                for _, answer in batch:
                    answer.set_exception(error)
            else:
                for row, (_, answer) in enumerate(batch):
                    answer.set_result([output[row] for output in outputs])

    def ask(picture: Pixels) -> list[Floats]:
        answer: Future[list[Floats]] = Future()
        waiting.put((picture, answer))
        return answer.result()

    threading.Thread(target=serve, daemon=True).start()
    return ask
