"""Rewrites a network's middle layers in 8-bit integers, which a CPU multiplies faster.

ONNX Runtime's own quantiser gives all the channels of a tensor one step size, which moves these
networks' points twice as far. Here each channel has its own, folded into the weights on either side.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.helper import make_node
from onnx.numpy_helper import from_array, to_array

from rehabscope.motion import Floats

_RELU6 = 6.0
_HEADROOM = 1.15  # over the largest value that the calibration saw
_LEAST_REACH = 0.1  # for a channel that was silent then


@dataclass(frozen=True, eq=False)
class _Coding:
    """A value is (byte - zero) × step."""

    steps: Floats  # by channel
    zero: int


def layers(graph: onnx.GraphProto) -> Iterator[tuple[onnx.NodeProto, onnx.NodeProto]]:
    """Each node, with the one that gives its result: the ReLU6 that follows it, or itself."""
    clips = {node.input[0]: node for node in graph.node if node.op_type == "Clip"}
    return ((node, clips.get(node.output[0], node)) for node in graph.node if node.op_type != "Clip")


def quantised(model: onnx.ModelProto, calibration: Mapping[str, Floats]) -> onnx.ModelProto:
    """`calibration` holds the largest magnitude and the mean of each channel, for the tensors that become bytes."""
    graph, codings = model.graph, _codings(model.graph, calibration)
    constants = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    nodes: list[onnx.NodeProto] = []

    def constant(value: NDArray[np.generic] | np.generic) -> str:
        constants[name := f"q{len(constants)}"] = np.asarray(value)
        return name

    def emit(kind: str, *inputs: str, output: str = "", **attributes: int) -> str:
        nodes.append(make_node(kind, inputs, [output or f"step{len(nodes)}"], None, None, None, None, **attributes))
        return nodes[-1].output[0]

    def in_steps(name: str) -> list[str]:
        return [constant(np.float32(1)), constant(np.uint8(codings[name].zero))]

    # ONNX Runtime fuses each dequantise-operate-quantise group into one integer kernel.
    for node, last in layers(graph):
        result, sources = last.output[0], [name for name in node.input if name not in constants]
        steps = codings[result].steps[:, None, None] if result in codings else None
        if steps is not None and all(name in codings for name in sources):
            inputs = [emit("DequantizeLinear", f"{name}.bytes", *in_steps(name)) for name in sources]
            if node.op_type == "Conv":
                weights, bias = (constants[name] for name in node.input[1:])
                weights, bias, scale = _rounded(weights, bias, codings[sources[0]], calibration[sources[0]][1])
                scales = constant((scale / steps.ravel()).astype(np.float32))
                for values in (weights, bias):
                    zeros = constant(np.zeros(len(values), values.dtype))
                    inputs.append(emit("DequantizeLinear", constant(values), scales, zeros, axis=0))
            counted = emit(node.op_type, *inputs)
            nodes[-1].attribute.extend(node.attribute)
            emit("QuantizeLinear", counted, *in_steps(result), output=f"{result}.bytes")  # saturates as ReLU6 does
            counted = emit("DequantizeLinear", f"{result}.bytes", *in_steps(result))
            emit("Mul", counted, constant(steps), output=result)
        else:
            nodes += [node] if node is last else [node, last]
            if steps is not None:
                counted = emit("Mul", result, constant(1 / steps))
                emit("QuantizeLinear", counted, *in_steps(result), output=f"{result}.bytes")

    needed, kept = {output.name for output in graph.output}, list[onnx.NodeProto]()
    for node in reversed(nodes):
        if node.output[0] in needed:
            kept.insert(0, node)
            needed.update(node.input)
    stored = [from_array(values, name) for name, values in constants.items() if name in needed]
    graph = onnx.helper.make_graph(kept, graph.name, graph.input, graph.output, stored)
    return onnx.helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


def _codings(graph: onnx.GraphProto, calibration: Mapping[str, Floats]) -> dict[str, _Coding]:
    reach = {name: (_HEADROOM * v[0].astype(np.float32)).clip(_LEAST_REACH) for name, v in calibration.items()}
    sums = [[*node.input, *node.output] for node in graph.node if node.op_type == "Add"]
    for names in (*sums, *reversed(sums)):  # what is added must share its steps, all along a chain of residuals
        if all(name in reach for name in names):
            reach |= dict.fromkeys(names, np.max([reach[name] for name in names], axis=0))
    clipped = {node.output[0] for node in graph.node if node.op_type == "Clip"}
    return {
        name: _Coding(most.clip(max=_RELU6) / 255, 0) if name in clipped else _Coding(most / 127, 128)
        for name, most in reach.items()
    }


def _rounded(
    weights: Floats, bias: Floats, source: _Coding, means: Floats
) -> tuple[NDArray[np.int8], NDArray[np.int32], Floats]:
    """Weights and bias for an input counted in steps, and each filter's scale. The bias makes up the mean error."""
    by_input = (-1, 1, 1, 1) if weights.shape[1] == 1 else (1, -1, 1, 1)  # a depthwise filter reads one channel
    weights = weights * source.steps.reshape(by_input)
    scale = np.maximum(np.abs(weights).max(axis=(1, 2, 3)) / 127, np.abs(bias) / 2**24).clip(1e-12)
    rounded = np.round(weights / scale[:, None, None, None])
    lost = (weights - rounded * scale[:, None, None, None]) * (means / source.steps).reshape(by_input)
    return rounded.astype(np.int8), np.round((bias + lost.sum(axis=(1, 2, 3))) / scale).astype(np.int32), scale
