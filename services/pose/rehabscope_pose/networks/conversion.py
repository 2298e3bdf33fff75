"""Rewrites MediaPipe's TensorFlow Lite graphs as ONNX.

The general converters need TensorFlow or are unmaintained, and these four networks use only a
dozen kinds of operator. The result takes a batch of 8-bit RGB pictures of any batch size.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import tflite
from numpy.typing import NDArray
from scipy.sparse import csr_array

_OPSET, _IR_VERSION = 17, 8
_DTYPES = {
    tflite.TensorType.FLOAT32: np.float32,
    tflite.TensorType.FLOAT16: np.float16,
    tflite.TensorType.INT32: np.int32,
}
_INDEX_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}


def to_onnx(flatbuffer: bytes, outputs: Mapping[str, str], darkest: float) -> onnx.ModelProto:
    """Convert the part of a graph that `outputs` (our name -> its tensor's name) depends on.

    `darkest` is the input value that the network expects for black; white is always 1.
    """
    return _Translation(tflite.Model.GetRootAs(flatbuffer)).model(outputs, darkest)


def _read(kind: Any, table: Any) -> Any:
    value = kind()
    value.Init(table.Bytes, table.Pos)
    return value


class _Translation:
    """Walks back from the outputs, so that unused heads are never emitted. Pictures are NCHW."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._graph = model.Subgraphs(0)
        operators = map(self._graph.Operators, range(self._graph.OperatorsLength()))
        self._makers = {operator.Outputs(0): operator for operator in operators}
        self._values: dict[int, str] = {}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def model(self, outputs: Mapping[str, str], darkest: float) -> onnx.ModelProto:
        source = self._graph.Inputs(0)
        picture = self._emit("Transpose", "pictures", perm=[0, 3, 1, 2])
        picture = self._emit("Cast", picture, to=onnx.TensorProto.FLOAT)
        picture = self._emit("Mul", picture, np.float32((1 - darkest) / 255))
        self._values[source] = self._emit("Add", picture, np.float32(darkest)) if darkest else picture

        tensors = {self._graph.Tensors(i).Name().decode(): i for i in self._graph.OutputsAsNumpy()}
        for name, tensor in outputs.items():
            self._nodes.append(onnx.helper.make_node("Identity", [self._value(tensors[tensor])], [name]))
        describe = onnx.helper.make_tensor_value_info
        graph = onnx.helper.make_graph(
            self._nodes,
            "network",
            [describe("pictures", onnx.TensorProto.UINT8, ["batch", *self._shape(source)[1:]])],
            [describe(name, onnx.TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [onnx.helper.make_opsetid("", _OPSET)]
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def _emit(self, kind: str, *inputs: str | NDArray[Any] | np.generic, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                constant = onnx.numpy_helper.from_array(np.asarray(value), f"c{len(self._constants)}")
                self._constants.append(constant)
            names.append(value if isinstance(value, str) else constant.name)
        result = f"{kind}{len(self._nodes)}"
        self._nodes.append(onnx.helper.make_node(kind, names, [result], result, **attributes))
        return result

    def _shape(self, tensor: int) -> list[int]:
        return [int(size) for size in self._graph.Tensors(tensor).ShapeAsNumpy()]

    def _kind(self, tensor: int) -> str | None:
        if (maker := self._makers.get(tensor)) is None:
            return None
        return str(tflite.opcode2name(self._model.OperatorCodes(maker.OpcodeIndex()).BuiltinCode()))

    def _weights(self, index: int) -> NDArray[Any]:
        """A stored tensor, widened from half precision and made dense."""
        while self._kind(index) in ("DEQUANTIZE", "DENSIFY"):
            index = self._makers[index].Inputs(0)
        tensor, shape = self._graph.Tensors(index), self._shape(index)
        stored = self._model.Buffers(tensor.Buffer()).DataAsNumpy().view(_DTYPES[tensor.Type()])
        values: NDArray[Any] = stored.astype(np.float32 if stored.dtype.kind == "f" else np.int64)
        if sparsity := tensor.Sparsity():  # compressed rows along the last axis
            last = sparsity.DimMetadata(len(shape) - 1)
            rows = _read(_INDEX_VECTORS[last.ArraySegmentsType()], last.ArraySegments()).ValuesAsNumpy()
            columns = _read(_INDEX_VECTORS[last.ArrayIndicesType()], last.ArrayIndices()).ValuesAsNumpy()
            values = csr_array((values, columns, rows), (len(rows) - 1, shape[-1])).toarray()
        return values.reshape(shape)

    def _value(self, tensor: int) -> str:
        if tensor not in self._values:
            self._values[tensor] = self._translate(tensor)
        return self._values[tensor]

    def _translate(self, tensor: int) -> str:
        operator, kind = self._makers[tensor], self._kind(tensor)
        inputs = [int(index) for index in operator.InputsAsNumpy()]
        table = operator.BuiltinOptions()
        if kind in ("CONV_2D", "DEPTHWISE_CONV_2D"):
            return self._convolution(tensor, inputs, table, depthwise=kind != "CONV_2D")
        first = self._value(inputs[0])
        match kind:
            case "ADD":
                total = self._emit("Add", first, self._value(inputs[1]))
                return self._activate(total, _read(tflite.AddOptions, table))
            case "FULLY_CONNECTED":
                product = self._emit("Gemm", first, *map(self._weights, inputs[1:]), transB=1)
                return self._activate(product, _read(tflite.FullyConnectedOptions, table))
            case "MAX_POOL_2D":
                pool = _read(tflite.Pool2DOptions, table)
                kernel, strides = [pool.FilterHeight(), pool.FilterWidth()], [pool.StrideH(), pool.StrideW()]
                return self._emit("MaxPool", first, kernel_shape=kernel, strides=strides)
            case "RESIZE_BILINEAR":
                centred = _read(tflite.ResizeBilinearOptions, table).HalfPixelCenters()
                scale = self._shape(tensor)[1] / self._shape(inputs[0])[1]
                scales = np.array([1, 1, scale, scale], np.float32)
                grid = "half_pixel" if centred else "asymmetric"
                return self._emit("Resize", first, "", scales, mode="linear", coordinate_transformation_mode=grid)
            case "RESHAPE":
                channels_last = self._emit("Transpose", first, perm=[0, 2, 3, 1])
                return self._emit("Reshape", channels_last, np.array([0, *self._shape(tensor)[1:]]))
            case "CONCATENATION":
                axis = _read(tflite.ConcatenationOptions, table).Axis()
                return self._emit("Concat", *map(self._value, inputs), axis=axis)
            case "DEPTH_TO_SPACE":
                block = _read(tflite.DepthToSpaceOptions, table).BlockSize()
                return self._emit("DepthToSpace", first, blocksize=block)
            case "PAD":
                return self._emit("Pad", first, self._weights(inputs[1])[[0, 3, 1, 2]].T.ravel())
            case "PRELU":  # as a·x + (1 - a)·relu(x): ONNX Runtime's own PRelu takes half of the palm detector's time
                slopes = self._weights(inputs[1]).reshape(-1, 1, 1, 1)
                terms = ((first, slopes), (self._emit("Relu", first), 1 - slopes))
                return self._emit("Add", *(self._emit("Conv", *term, group=len(slopes)) for term in terms))
            case "MEAN":
                return self._emit("Flatten", self._emit("GlobalAveragePool", first))
            case "LOGISTIC":
                return self._emit("Sigmoid", first)
        raise NotImplementedError(f"no translation for the operator {kind}")

    def _convolution(self, tensor: int, inputs: list[int], table: Any, *, depthwise: bool) -> str:
        options = _read(tflite.DepthwiseConv2DOptions if depthwise else tflite.Conv2DOptions, table)
        source, weights, bias = inputs[0], self._weights(inputs[1]), self._weights(inputs[2])
        weights = weights.transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2))
        strides = np.array([options.StrideH(), options.StrideW()])
        padding = np.zeros((2, 2), int)  # (before, after) x (height, width)
        if options.Padding() == tflite.Padding.SAME:
            reach = (np.array(self._shape(tensor)[1:3]) - 1) * strides + weights.shape[2:]
            total = np.maximum(reach - self._shape(source)[1:3], 0)
            padding += [total // 2, total - total // 2]
        if self._kind(source) == "PAD":  # a border costs nothing inside the convolution
            border = self._weights(self._makers[source].Inputs(1))
            if not border[3].any():
                source, padding = self._makers[source].Inputs(0), padding + border[1:3].T
        result = self._emit(
            "Conv",
            self._value(source),
            weights,
            bias,
            strides=strides.tolist(),
            pads=padding.ravel().tolist(),
            group=len(weights) if depthwise else 1,
        )
        return self._activate(result, options)

    def _activate(self, value: str, options: Any) -> str:
        match options.FusedActivationFunction():
            case tflite.ActivationFunctionType.NONE:
                return value
            case tflite.ActivationFunctionType.RELU:
                return self._emit("Relu", value)
            case tflite.ActivationFunctionType.RELU6:
                return self._emit("Clip", value, np.float32(0), np.float32(6))
        raise NotImplementedError("no translation for this activation")
