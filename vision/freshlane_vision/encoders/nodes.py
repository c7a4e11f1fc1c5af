"""A small builder of ONNX graphs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from freshlane_vision.arrays import Floats

Value = str | NDArray[Any]
"""A node's output, or a constant."""

_OPSET = 20
_IR_VERSION = 9
_RUNTIME_DOMAIN = "com.microsoft"
# Short of 127, because CPUs without VNNI add pairs of products in 16 bits, which can saturate.
_LARGEST_WEIGHT = 100
_MAX_NEGATIVE_GELU = 0.17
_ROTATED_CHANNELS = 32


def integers(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


class Nodes:
    """An ONNX graph under construction. Each method adds nodes and returns its output's name."""

    def __init__(self) -> None:
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        self._model = helper.make_model(
            helper.make_graph([], "encoder", [], []), opset_imports=opsets, ir_version=_IR_VERSION
        )
        self._graph = self._model.graph

    def add(self, operator: str, *inputs: Value, outputs: int = 1, **attributes: Any) -> str:
        """Add one operator, and return the name of its last output."""
        names = [f"{operator}_{len(self._graph.node)}_{number}" for number in range(outputs)]
        sources = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._graph.node.append(helper.make_node(operator, sources, names, names[0], **attributes))
        return names[-1]

    def reshape(self, value: Value, *shape: int) -> str:
        return self.add("Reshape", value, integers(*shape))

    def affine(self, rows: Value, weight: Floats, bias: Floats) -> str:
        """Add `rows @ weight.T + bias`."""
        return self.add("Add", self.add("MatMul", rows, weight.T), bias)

    def int8_affine(self, rows: Value, weight: Floats, bias: Floats) -> str:
        """Add `affine` in int8, with one dynamic scale for all of the input."""
        scales = (np.maximum(np.abs(weight).max(axis=1), 1e-12) / _LARGEST_WEIGHT).astype(
            np.float32
        )
        quantized = np.round(weight.T / scales).astype(np.int8)
        zeros = np.zeros(len(scales), np.int8)
        biases = [bias] if bias.any() else []
        return self.add(
            "DynamicQuantizeMatMul", rows, quantized, scales, zeros, *biases, domain=_RUNTIME_DOMAIN
        )

    def int8_affine_by_row(
        self, rows: Value, weight: Floats, bias: Floats, *, after_gelu: bool = False
    ) -> str:
        """Add `affine` in int8 with a scale per row, so that huge rows cannot swamp the rest."""
        magnitudes = rows if after_gelu else self.add("Abs", rows)
        least = np.array(_MAX_NEGATIVE_GELU if after_gelu else 1e-6, np.float32)
        scale = self.add("Max", self.add("ReduceMax", magnitudes, integers(1)), least)
        product = self.int8_affine(self.add("Div", rows, scale), weight, np.zeros_like(bias))
        return self.add("Add", self.add("Mul", product, scale), bias)

    def int8_affine_rotated(self, rows: Value, weight: Floats, bias: Floats) -> str:
        """Add `int8_affine_by_row`, with each run of channels mixed so that none is huge.

        The rows and the weights get the same Hadamard rotation, which cancels in their product.
        """
        from scipy.linalg import hadamard  # Here, since it is slow to import.

        size = _ROTATED_CHANNELS
        rotation = (hadamard(size) / size**0.5).astype(np.float32)
        rotated = self.add("MatMul", self.reshape(rows, -1, size), rotation)
        weight = (weight.reshape(-1, size) @ rotation).reshape(weight.shape)
        return self.int8_affine_by_row(self.reshape(rotated, -1, weight.shape[1]), weight, bias)

    def finish(self, output: str, input_type: int, input_shape: list[int]) -> bytes:
        """Declare the graph's input and output, and return it serialised."""
        self._graph.input.append(helper.make_tensor_value_info("input", input_type, input_shape))
        self._graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        serialised: bytes = self._model.SerializeToString()
        return serialised

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(value, name))
        return name
