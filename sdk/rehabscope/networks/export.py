"""Writes a torch network as an ONNX file. Only a trainer may import this."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch

_OPSET = 17
_FEWEST_HALVED = 1024  # values; smaller tensors weigh little, and hold the normalisations' statistics


def export(network: torch.nn.Module, inputs: Mapping[str, torch.Tensor], outputs: Sequence[str], path: Path) -> None:
    """`inputs` are examples, in the order of the network's arguments. Every first axis is a batch of any size.

    Large tensors are stored in half precision, and widened again when the graph loads. The network is left on the
    CPU, in evaluation mode.
    """
    written = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but needs no further package and keeps an LSTM as one operator.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.cpu().eval(),
            tuple(example.cpu() for example in inputs.values()),
            written,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in (*inputs, *outputs)},
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(written.getvalue())
    _halve(model.graph)
    onnx.helper.strip_doc_string(model)  # it may quote the paths of source files
    onnx.checker.check_model(model)
    path.write_bytes(model.SerializeToString())


def _halve(graph: onnx.GraphProto) -> None:
    for tensor in graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= _FEWEST_HALVED:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
