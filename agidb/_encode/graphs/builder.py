"""The layers that transformers share."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[Any]]

_OPSET, _IR_VERSION = 17, 8  # the first with LayerNormalization, so that old runtimes read it


class Builder:
    """Builds a graph for a batch of one. Each method adds nodes, and takes and returns names."""

    def __init__(self, weights: Weights, width: int, heads: int, epsilon: float) -> None:
        self._weights, self._width, self._heads, self._epsilon = weights, width, heads, epsilon
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._numbers = count()

    def finished(
        self, name: str, inputs: Sequence[onnx.ValueInfoProto], output: str
    ) -> onnx.ModelProto:
        return helper.make_model(
            self._graph(name, inputs, output),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
        )

    def either(self, condition: str, then: Callable[[], str], otherwise: Callable[[], str]) -> str:
        """Add a branch, of which only the nodes that one of the two functions adds are run."""
        outer, branches = (self._nodes, self._constants), {}
        for name, build in (("then_branch", then), ("else_branch", otherwise)):
            self._nodes, self._constants = [], []
            branches[name] = self._graph(name, [], build())
        self._nodes, self._constants = outer
        return self.op("If", condition, **branches)

    def _graph(
        self, name: str, inputs: Sequence[onnx.ValueInfoProto], output: str
    ) -> onnx.GraphProto:
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        return helper.make_graph(self._nodes, name, inputs, outputs, self._constants)

    def attention(self, states: str, layer: str) -> str:
        queries = self.by_head(states, f"{layer}.query")
        keys = self.by_head(states, f"{layer}.key", axes=(0, 2, 3, 1))
        return self.mixed(self.op("MatMul", queries, keys), self.by_head(states, f"{layer}.value"))

    def by_head(self, states: str, layer: str, axes: Sequence[int] = (0, 2, 1, 3)) -> str:
        shape = self.integers([1, -1, self._heads, self._width // self._heads])
        return self.op("Transpose", self.op("Reshape", self.dense(states, layer), shape), perm=axes)

    def mixed(self, scores: str, values: str, terms: int = 1) -> str:
        """Weigh the values by attention scores, each of which is a sum of `terms` products."""
        scale = self.number((terms * self._width // self._heads) ** 0.5)
        mixed = self.op("MatMul", self.op("Softmax", self.op("Div", scores, scale)), values)
        by_token = self.op("Transpose", mixed, perm=[0, 2, 1, 3])
        return self.op("Reshape", by_token, self.integers([1, -1, self._width]))

    def feed_forward(self, states: str, layer: str) -> str:
        hidden = self.gelu(self.dense(states, f"{layer}.intermediate.dense"))
        return self.residual(self.dense(hidden, f"{layer}.output.dense"), states, f"{layer}.output")

    def residual(self, update: str, states: str, layer: str) -> str:
        return self.normalised(self.op("Add", update, states), f"{layer}.LayerNorm")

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
        name = f"{kind}_{next(self._numbers)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def weight(self, name: str) -> str:
        return self.constant(self._weights[name])

    def number(self, value: float) -> str:
        return self.constant(np.array(value, np.float32))

    def integers(self, values: int | list[int]) -> str:
        return self.constant(np.array(values, np.int64))

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{next(self._numbers)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name
