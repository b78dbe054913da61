"""The ONNX graph of BERT."""

import onnx
from onnx import TensorProto, helper

from agidb._encode.graphs.builder import Builder, Weights

_EPSILON = 1e-12


def build_graph(weights: Weights, heads: int) -> onnx.ModelProto:
    """Build a graph for one unpadded text, which therefore takes no attention mask.

    It gives the classifier's logits if the weights hold one, and otherwise each token's state.
    """
    weights = {name.removeprefix("bert."): array for name, array in weights.items()}
    bert = _Bert(weights, len(weights["embeddings.LayerNorm.weight"]), heads, _EPSILON)
    states = bert.embed("input_ids", "token_type_ids")
    layer = 0
    while f"encoder.layer.{layer}.output.dense.weight" in weights:
        states = bert.attend(states, f"encoder.layer.{layer}.attention")
        states = bert.feed_forward(states, f"encoder.layer.{layer}")
        layer += 1
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("input_ids", "token_type_ids")
    ]
    output = bert.classify(states) if "classifier.weight" in weights else states
    return bert.finished("bert", inputs, output)


class _Bert(Builder):
    def embed(self, ids: str, segments: str) -> str:
        def table(kind: str) -> str:
            return self.weight(f"embeddings.{kind}_embeddings.weight")

        length = self.op("Shape", ids, start=1)
        positions = self.op("Slice", table("position"), self.integers([0]), length)
        words = self.op("Gather", table("word"), ids)
        tokens = self.op("Add", words, self.op("Gather", table("token_type"), segments))
        return self.residual(tokens, positions, "embeddings")

    def attend(self, states: str, layer: str) -> str:
        update = self.dense(self.attention(states, f"{layer}.self"), f"{layer}.output.dense")
        return self.residual(update, states, f"{layer}.output")

    def classify(self, states: str) -> str:
        first = self.op("Gather", states, self.integers(0), axis=1)
        return self.dense(self.op("Tanh", self.dense(first, "pooler.dense")), "classifier")
