"""Runs a model's graph on ONNX Runtime."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from rehabscope.errors import UnreadableInput
from rehabscope.motion import Floats
from rehabscope.networks.stored import DAMAGED

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # on by default, and read when the library loads
import onnxruntime

type Network = Callable[[Mapping[str, NDArray[Any]]], list[Floats]]
"""From a graph's inputs, by name, to its outputs. Many threads may call it at once."""


def load_network(path: Path) -> Network:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the graphs are small, and a server runs its calls side by side
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base class
        raise UnreadableInput(DAMAGED.format(path.name)) from error
    return lambda inputs: list(session.run(None, dict(inputs)))
