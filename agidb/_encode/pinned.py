"""The models that agidb can fetch, each pinned to the exact files that it was tested with."""

from collections.abc import Mapping
from dataclasses import dataclass

TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class Model:
    name: str
    repository: str
    revision: str
    weights: str
    """The path in the repository of an ONNX graph, or of safetensors to convert to one."""
    weights_hash: str
    tokenizer_hash: str
    attention_heads: int = 12
    """The one size of a BERT that its weights do not show."""
    alternative: str = 'create the store with encoder="lexical", which needs no model'
    """What to advise when the files cannot be had."""

    @property
    def hashes(self) -> Mapping[str, str]:
        """The SHA-256 of each file, by its path in the repository."""
        return {self.weights: self.weights_hash, TOKENIZER: self.tokenizer_hash}

    @property
    def needs_conversion(self) -> bool:
        return not self.weights.endswith(".onnx")


MINILM = Model(
    name="minilm",
    repository="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    weights="onnx/model_quantized.onnx",
    weights_hash="afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    tokenizer_hash="da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
)

MULTILINGUAL = Model(
    name="multilingual",
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    weights="model.safetensors",
    weights_hash="eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    tokenizer_hash="2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
)

MS_MARCO = Model(
    name="ms-marco",
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    weights="model.safetensors",
    weights_hash="821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    tokenizer_hash="d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
    alternative="do without re-ranking",
)

MODELS = {model.name: model for model in [MINILM, MULTILINGUAL, MS_MARCO]}
