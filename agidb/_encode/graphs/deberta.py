"""DeBERTa v3, with a linear head on the mean of its tokens, and an early exit."""

import numpy as np
import onnx
from onnx import TensorProto, helper

from agidb._encode.graphs.builder import Builder, Weights
from agidb._encode.model_catalog import JUDGE_PIECES

EARLY_LAYERS = 5
"""After these a second head says whether the rest need run. Most chat is plain by then."""
USUAL = (-9.0, 9.0, 9.0)
"""The logits of an early exit: nothing is replaced, and the words are the speaker's, in English."""

_EXIT_BELOW = -2.75
_LAYERS, _EPSILON = 12, 1e-7


def build_graph(weights: Weights, heads: int) -> onnx.ModelProto:
    """Build a graph for one unpadded text of at most JUDGE_PIECES."""
    weights = {name.removeprefix("deberta."): array for name, array in weights.items()}
    deberta = _Deberta(weights, heads)
    words = deberta.op("Gather", deberta.weight("embeddings.word_embeddings.weight"), "input_ids")
    states = deberta.normalised(words, "embeddings.LayerNorm")
    states = deberta.layers(states, range(EARLY_LAYERS))
    logits = deberta.either(
        deberta.op("Less", deberta.head(states, "exit"), deberta.number(_EXIT_BELOW)),
        lambda: deberta.op("Identity", deberta.constant(np.array([USUAL], np.float32))),
        lambda: deberta.head(deberta.layers(states, range(EARLY_LAYERS, _LAYERS)), "head"),
    )
    ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
    return deberta.finished("deberta", [ids], logits)


class _Deberta(Builder):
    """Builds attention that also weighs each token against its distance from the other."""

    def __init__(self, weights: Weights, heads: int) -> None:
        table = weights["encoder.rel_embeddings.weight"]
        super().__init__(weights, table.shape[1], heads, _EPSILON)
        near = table[len(table) // 2 - JUDGE_PIECES : len(table) // 2 + JUDGE_PIECES]
        near = (near - near.mean(1, keepdims=True)) / np.sqrt(near.var(1, keepdims=True) + _EPSILON)
        self._distances = (
            near * weights["encoder.LayerNorm.weight"] + weights["encoder.LayerNorm.bias"]
        )

        length = self.op("Shape", "input_ids", start=1)
        self._reach = [
            self.op(kind, self.integers([JUDGE_PIECES]), length) for kind in ("Sub", "Add")
        ]
        places = self.op("Range", self.integers(0), self.op("Squeeze", length), self.integers(1))
        apart = self.op("Sub", self.op("Unsqueeze", places, self.integers([1])), places)
        self._ahead, self._behind = (
            self.op("Expand", self.op(kind, length, apart), self.integers([1, heads, 1, 1]))
            for kind in ("Add", "Sub")
        )

    def layers(self, states: str, numbers: range) -> str:
        for layer in (f"encoder.layer.{number}" for number in numbers):
            states = self.feed_forward(self._attend(states, f"{layer}.attention"), layer)
        return states

    def head(self, states: str, name: str) -> str:
        return self.dense(self.op("ReduceMean", states, axes=[1], keepdims=0), name)

    def _attend(self, states: str, layer: str) -> str:
        query, key, value = (f"{layer}.self.{role}_proj" for role in ("query", "key", "value"))
        queries, keys = self.by_head(states, query), self.by_head(states, key)
        scores = self.op("MatMul", queries, self._transposed(keys))
        scores = self.op("Add", scores, self._by_distance(queries, key, self._ahead))
        scores = self.op(
            "Add", scores, self._transposed(self._by_distance(keys, query, self._behind))
        )
        mixed = self.mixed(scores, self.by_head(states, value), terms=3)
        return self.residual(self.dense(mixed, f"{layer}.output.dense"), states, f"{layer}.output")

    def _by_distance(self, tokens: str, layer: str, columns: str) -> str:
        projected = (
            self._distances @ self._weights[f"{layer}.weight"].T + self._weights[f"{layer}.bias"]
        )
        table = projected.reshape(len(projected), self._heads, -1).transpose(1, 2, 0)
        in_reach = self.op("Slice", self.constant(table), *self._reach, self.integers([2]))
        return self.op("GatherElements", self.op("MatMul", tokens, in_reach), columns, axis=3)

    def _transposed(self, values: str) -> str:
        return self.op("Transpose", values, perm=[0, 1, 3, 2])
