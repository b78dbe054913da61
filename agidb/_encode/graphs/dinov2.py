"""DINOv2, a vision transformer."""

import math

import onnx
from onnx import TensorProto, helper

from agidb._encode.graphs.builder import Builder, Weights

SIDE = 224

_EPSILON = 1e-6
_PATCHES = "embeddings.patch_embeddings.projection"


def build_graph(weights: Weights, heads: int) -> onnx.ModelProto:
    """Build a graph for one image. It gives the class token's state, and then each patch's."""
    dino = _Dino(weights, weights["embeddings.cls_token"].shape[-1], heads, _EPSILON)
    states = dino.embed("pixels")
    layer = 0
    while f"encoder.layer.{layer}.norm1.weight" in weights:
        states = dino.block(states, f"encoder.layer.{layer}")
        layer += 1
    pixels = helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 3, SIDE, SIDE])
    return dino.finished("dinov2", [pixels], dino.normalised(states, "layernorm"))


class _Dino(Builder):
    def embed(self, pixels: str) -> str:
        patch = self._weights[f"{_PATCHES}.weight"].shape[-1]
        kernel, bias = (self.weight(f"{_PATCHES}.{part}") for part in ("weight", "bias"))
        grid = self.op("Conv", pixels, kernel, bias, strides=[patch, patch])
        placed = self.op("Add", grid, self._positions(SIDE // patch))
        flat = self.op("Reshape", placed, self.integers([1, self._width, -1]))
        first = self._weights["embeddings.cls_token"]
        first = first + self._weights["embeddings.position_embeddings"][:, :1]
        tokens = self.op("Transpose", flat, perm=[0, 2, 1])
        return self.op("Concat", self.constant(first), tokens, axis=1)

    def block(self, states: str, layer: str) -> str:
        seen = self.normalised(states, f"{layer}.norm1")
        mixed = self.attention(seen, f"{layer}.attention.attention")
        update = self.dense(mixed, f"{layer}.attention.output.dense")
        states = self._add_scaled(states, update, f"{layer}.layer_scale1")
        hidden = self.dense(self.normalised(states, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        update = self.dense(self.gelu(hidden), f"{layer}.mlp.fc2")
        return self._add_scaled(states, update, f"{layer}.layer_scale2")

    def _positions(self, across: int) -> str:
        """Resize the position embeddings, which were learned for larger images."""
        learned = self._weights["embeddings.position_embeddings"][0, 1:]
        trained = math.isqrt(len(learned))
        grid = self.constant(learned.T.reshape(1, self._width, trained, trained))
        size = self.integers([1, self._width, across, across])
        return self.op("Resize", grid, "", "", size, mode="cubic")

    def _add_scaled(self, states: str, update: str, layer: str) -> str:
        return self.op("Add", states, self.op("Mul", update, self.weight(f"{layer}.lambda1")))
