"""BERT's forward pass as an ONNX graph, built from its weights. Needs the `onnx` package."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_OPSET, _IR_VERSION = 17, 8  # the first with LayerNormalization, so that old runtimes read it
_EPSILON = 1e-12


def build_graph(weights: Mapping[str, NDArray[Any]], heads: int) -> onnx.ModelProto:
    """A graph for one unpadded text, which therefore takes no attention mask.

    It gives the classifier's logits if the weights hold one, and otherwise each token's state.
    """
    weights = {name.removeprefix("bert."): array for name, array in weights.items()}
    bert = _Builder(weights, heads)
    states = bert.embed("input_ids", "token_type_ids")
    layer = 0
    while f"encoder.layer.{layer}.output.dense.weight" in weights:
        states = bert.attend(states, f"encoder.layer.{layer}.attention")
        states = bert.feed_forward(states, f"encoder.layer.{layer}")
        layer += 1
    output = bert.classify(states) if "classifier.weight" in weights else states

    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("input_ids", "token_type_ids")
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    return helper.make_model(
        helper.make_graph(bert.nodes, "bert", inputs, outputs, bert.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )


class _Builder:
    """Each method adds nodes, taking and returning the names of tensors."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], heads: int) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._weights = weights
        self._heads = heads
        self._width = len(weights["embeddings.LayerNorm.weight"])

    def embed(self, ids: str, segments: str) -> str:
        def table(kind: str) -> str:
            return self._weight(f"embeddings.{kind}_embeddings.weight")

        length = self._op("Shape", ids, start=1)
        positions = self._op("Slice", table("position"), self._integers([0]), length)
        words = self._op("Gather", table("word"), ids)
        tokens = self._op("Add", words, self._op("Gather", table("token_type"), segments))
        return self._add_and_normalise(tokens, positions, "embeddings")

    def attend(self, states: str, layer: str) -> str:
        head_width = self._width // self._heads

        def by_head(role: str, axes: list[int]) -> str:
            projected = self._dense(states, f"{layer}.self.{role}")
            shape = self._integers([1, -1, self._heads, head_width])
            return self._op("Transpose", self._op("Reshape", projected, shape), perm=axes)

        scores = self._op("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        shares = self._op("Softmax", self._op("Div", scores, self._number(head_width**0.5)))
        mixed = self._op("MatMul", shares, by_head("value", [0, 2, 1, 3]))
        by_token = self._op("Transpose", mixed, perm=[0, 2, 1, 3])
        joined = self._op("Reshape", by_token, self._integers([1, -1, self._width]))
        update = self._dense(joined, f"{layer}.output.dense")
        return self._add_and_normalise(update, states, f"{layer}.output")

    def feed_forward(self, states: str, layer: str) -> str:
        hidden = self._gelu(self._dense(states, f"{layer}.intermediate.dense"))
        update = self._dense(hidden, f"{layer}.output.dense")
        return self._add_and_normalise(update, states, f"{layer}.output")

    def classify(self, states: str) -> str:
        first = self._op("Gather", states, self._integers(0), axis=1)
        return self._dense(self._op("Tanh", self._dense(first, "pooler.dense")), "classifier")

    def _gelu(self, values: str) -> str:
        # Spelt in the order that onnxruntime recognises and fuses into one kernel.
        erf = self._op("Erf", self._op("Div", values, self._number(2**0.5)))
        doubled = self._op("Mul", values, self._op("Add", erf, self._number(1)))
        return self._op("Mul", doubled, self._number(0.5))

    def _dense(self, values: str, layer: str) -> str:
        product = self._op("MatMul", values, self._constant(self._weights[f"{layer}.weight"].T))
        return self._op("Add", product, self._weight(f"{layer}.bias"))

    def _add_and_normalise(self, left: str, right: str, layer: str) -> str:
        scale, bias = (self._weight(f"{layer}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self._op("Add", left, right)
        return self._op("LayerNormalization", total, scale, bias, epsilon=_EPSILON)

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def _weight(self, name: str) -> str:
        return self._constant(self._weights[name])

    def _number(self, value: float) -> str:
        return self._constant(np.array(value, np.float32))

    def _integers(self, values: int | list[int]) -> str:
        return self._constant(np.array(values, np.int64))

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name
