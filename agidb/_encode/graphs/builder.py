"""The layers that transformers share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[Any]]

_OPSET, _IR_VERSION = 17, 8  # the first with LayerNormalization, so that old runtimes read it


class Builder:
    """Each method adds nodes, taking and returning the names of tensors. A batch holds one."""

    def __init__(self, weights: Weights, width: int, heads: int, epsilon: float) -> None:
        self._weights, self._width, self._heads, self._epsilon = weights, width, heads, epsilon
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def finished(
        self, name: str, inputs: Sequence[onnx.ValueInfoProto], output: str
    ) -> onnx.ModelProto:
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        return helper.make_model(
            helper.make_graph(self._nodes, name, inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
        )

    def attention(self, states: str, layer: str) -> str:
        head_width = self._width // self._heads

        def by_head(role: str, axes: list[int]) -> str:
            projected = self.dense(states, f"{layer}.{role}")
            shape = self.integers([1, -1, self._heads, head_width])
            return self.op("Transpose", self.op("Reshape", projected, shape), perm=axes)

        scores = self.op("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        shares = self.op("Softmax", self.op("Div", scores, self.number(head_width**0.5)))
        mixed = self.op("MatMul", shares, by_head("value", [0, 2, 1, 3]))
        by_token = self.op("Transpose", mixed, perm=[0, 2, 1, 3])
        return self.op("Reshape", by_token, self.integers([1, -1, self._width]))

    def gelu(self, values: str) -> str:
        # Spelt in the order that onnxruntime recognises and fuses into one kernel.
        erf = self.op("Erf", self.op("Div", values, self.number(2**0.5)))
        doubled = self.op("Mul", values, self.op("Add", erf, self.number(1)))
        return self.op("Mul", doubled, self.number(0.5))

    def dense(self, values: str, layer: str) -> str:
        product = self.op("MatMul", values, self.constant(self._weights[f"{layer}.weight"].T))
        return self.op("Add", product, self.weight(f"{layer}.bias"))

    def normalised(self, values: str, layer: str) -> str:
        scale, bias = (self.weight(f"{layer}.{part}") for part in ("weight", "bias"))
        return self.op("LayerNormalization", values, scale, bias, epsilon=self._epsilon)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def weight(self, name: str) -> str:
        return self.constant(self._weights[name])

    def number(self, value: float) -> str:
        return self.constant(np.array(value, np.float32))

    def integers(self, values: int | list[int]) -> str:
        return self.constant(np.array(values, np.int64))

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name
