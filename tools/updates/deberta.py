"""The judge in torch, for training: a frozen DeBERTa, low-rank adapters and a linear head."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from agidb._encode.graphs.deberta import EARLY_LAYERS

RANK = 8

_HEADS, _LAYERS, _WIDTH, _EPSILON = 6, 12, 384, 1e-7
_SPAN = 256  # the row of the relative embeddings for a distance of 0
_FIRST_ADAPTED = 1  # each adapted layer costs a backward pass
_ADAPTED = (
    *(f"attention.self.{role}_proj" for role in ("query", "key", "value")),
    *("attention.output.dense", "intermediate.dense", "output.dense"),
)
_ADAPTER_GAIN = 2.0


class Judge(nn.Module):
    def __init__(self, safetensors: Path, outputs: int) -> None:
        super().__init__()
        self.frozen = {
            name.removeprefix("deberta."): weight.to(
                torch.bfloat16 if weight.dim() > 1 else torch.float
            )
            for name, weight in load_file(safetensors).items()
        }
        self.adapted = [
            f"encoder.layer.{layer}.{part}"
            for layer in range(_FIRST_ADAPTED, _LAYERS)
            for part in _ADAPTED
        ]
        shapes = [self.frozen[f"{name}.weight"].shape for name in self.adapted]
        self.downs = nn.ParameterList(
            torch.randn(RANK, inputs) / inputs**0.5 for _, inputs in shapes
        )
        self.ups = nn.ParameterList(torch.zeros(size, RANK) for size, _ in shapes)
        self.head = nn.Linear(_WIDTH, outputs)
        self.exit = nn.Linear(_WIDTH, 1)
        self._pairs = dict(zip(self.adapted, zip(self.downs, self.ups, strict=True), strict=True))

    def forward(self, ids: Tensor) -> Tensor:
        """The head's logits, and last the early exit's, for a batch of texts padded with 0."""
        present, length = ids != 0, ids.shape[1]
        words = self.frozen["embeddings.word_embeddings.weight"][ids]
        distances = self.frozen["encoder.rel_embeddings.weight"][_SPAN - length : _SPAN + length]
        distances = self._normalised(distances, "encoder.LayerNorm")
        states = self._normalised(words, "embeddings.LayerNorm")
        means = []
        for layer in range(_LAYERS):
            with torch.autocast("cpu", torch.bfloat16):
                states = self._layer(states, distances, present, f"encoder.layer.{layer}")
            if layer + 1 in (EARLY_LAYERS, _LAYERS):
                mean = (states * present[..., None]).sum(1) / present.sum(1, keepdim=True)
                means.append(functional.dropout(mean, 0.1, self.training))
        return torch.hstack([self.head(means[1]), self.exit(means[0])])

    def arrays(self) -> dict[str, np.ndarray]:
        """What was learned. `up @ down` is added to the weight of the same name."""
        learned = {
            name: one for name, one in self.named_parameters() if name[:4] in ("head", "exit")
        }
        for name, (down, up) in self._pairs.items():
            learned |= {f"{name}.down": down, f"{name}.up": _ADAPTER_GAIN * up}
        return {name: weight.detach().half().numpy() for name, weight in learned.items()}

    def _layer(self, states: Tensor, distances: Tensor, present: Tensor, layer: str) -> Tensor:
        mixed = self._attention(states, distances, present, f"{layer}.attention.self")
        update = self._dense(mixed, f"{layer}.attention.output.dense")
        states = self._normalised(states + update, f"{layer}.attention.output.LayerNorm")
        hidden = functional.gelu(self._dense(states, f"{layer}.intermediate.dense"))
        update = self._dense(hidden, f"{layer}.output.dense")
        return self._normalised(states + update, f"{layer}.output.LayerNorm")

    def _attention(self, states: Tensor, distances: Tensor, present: Tensor, layer: str) -> Tensor:
        def by_head(values: Tensor, role: str) -> Tensor:
            projected = self._dense(values, f"{layer}.{role}_proj")
            return projected.unflatten(-1, (_HEADS, -1)).transpose(-2, -3)

        batch, length, _ = states.shape
        query, key, value = (by_head(states, role) for role in ("query", "key", "value"))
        places = torch.arange(length)
        rows = (places[:, None] - places + length).expand(batch, _HEADS, -1, -1)
        scores = (
            (query @ key.mT).float()
            + (query @ by_head(distances, "key").mT).gather(-1, rows)
            + (key @ by_head(distances, "query").mT).gather(-1, rows.mT).mT
        ) / (3 * query.shape[-1]) ** 0.5
        shares = scores.masked_fill(~present[:, None, None], -1e4).softmax(-1)
        return (shares @ value).transpose(1, 2).flatten(2)

    def _dense(self, values: Tensor, name: str) -> Tensor:
        values = values.to(torch.bfloat16)
        result = functional.linear(
            values, self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"]
        )
        if name not in self._pairs:
            return result
        down, up = self._pairs[name]
        return result + functional.linear(functional.linear(values, down), _ADAPTER_GAIN * up)

    def _normalised(self, values: Tensor, name: str) -> Tensor:
        scale, bias = self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"]
        return functional.layer_norm(values.float(), [_WIDTH], scale, bias, _EPSILON)
