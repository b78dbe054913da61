"""The models that agidb can fetch, each pinned to the exact files that it was tested with."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

TOKENIZER, CONFIG, PREPROCESSOR = "tokenizer.json", "config.json", "preprocessor_config.json"
SAFETENSORS = "model.safetensors"

FITS = Path(__file__).with_name("fits")
"""What `tools/updates` has learned."""


@dataclass(frozen=True)
class Model:
    name: str
    repository: str
    revision: str
    hashes: Mapping[str, str]
    """The SHA-256 of each file, by its path in the repository."""
    converted_as: Literal["bert", "deberta", "dinov2"] | None = None
    """The architecture of the ONNX graph that is built from its safetensors, if one is."""
    attention_heads: int = 12
    """The one size of such a graph that its weights do not show."""
    alternative: str | None = None
    """What else to advise when the files cannot be had."""
    adapters: Path | None = None
    """Low-rank changes to its weights, and a head, which conversion builds in."""


_LEXICAL = 'create the store with encoder="lexical", which needs no model'

MINILM_GRAPH = "onnx/model_quantized.onnx"
MINILM = Model(
    name="minilm",
    repository="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    hashes={
        MINILM_GRAPH: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
    alternative=_LEXICAL,
)

MULTILINGUAL = Model(
    name="multilingual",
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    hashes={
        SAFETENSORS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    },
    converted_as="bert",
    alternative=_LEXICAL,
)

MS_MARCO = Model(
    name="ms-marco",
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    hashes={
        SAFETENSORS: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
        TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
    },
    converted_as="bert",
    alternative="do without re-ranking",
)

JUDGE_PIECES = 128  # the longest input; further apart, DeBERTa puts distances in buckets
JUDGE = Model(
    name="judge",
    repository="cross-encoder/nli-deberta-v3-xsmall",
    revision="a150876415327c80daeff35ca6f68f5ed8cf5c24",
    hashes={
        SAFETENSORS: "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
        TOKENIZER: "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
    },
    converted_as="deberta",
    attention_heads=6,
    adapters=FITS / "judge.npz",
)

DINOV2 = Model(
    name="dinov2-small",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    hashes={
        SAFETENSORS: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        CONFIG: "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
    },
    converted_as="dinov2",
    attention_heads=6,
)

WHISPER_ENCODER = "onnx/encoder_model.onnx"  # in 8 bits it mishears badly
WHISPER_DECODER = "onnx/decoder_model_merged_quantized.onnx"
GENERATION = "generation_config.json"
WHISPER = Model(
    name="whisper-tiny",
    repository="Xenova/whisper-tiny",
    revision="5332fcc35e32a33b86612b9a57a89be7906102b1",
    hashes={
        WHISPER_ENCODER: "39e81b6c86a5b2b4beda1bb3145486a769d594801f780a66cad1ae72c7ad2c5e",
        WHISPER_DECODER: "6c0c125986b007d2e3734bec84c18bda0152071b90b87fadac6d7764499927a0",
        CONFIG: "2b2e4e519084e0ea028b19b153f95202735a971870d6844aa26e559edd292e94",
        GENERATION: "68ac791fcb4999461a313472125042934656240ba1cba7d1c2627fcbb19ac24c",
        TOKENIZER: "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    },
)

VJEPA2 = Model(
    name="vjepa2",
    repository="facebook/vjepa2-vitl-fpc64-256",
    revision="b3c1679b7c34d3255ef3547f27c7b226aefab26f",
    hashes={
        SAFETENSORS: "25466aef85727d16546c6cf8c99f12fcfad9cbca8225d45f23685e2e025b786b",
        CONFIG: "3dec96fe962e94e569182d3a7b9ef0dd74b6b8c89c337a428e43e10d593e70c9",
    },
)

W2V_BERT = Model(
    name="w2v-bert",
    repository="facebook/w2v-bert-2.0",
    revision="da985ba0987f70aaeb84a80f2851cfac8c697a7b",
    hashes={
        SAFETENSORS: "eb890c9660ed6e3414b6812e27257b8ce5454365d5490d3ad581ea60b93be043",
        CONFIG: "f5572bd5998b68182e9c328a43127ed21fed687f6910497136b91a4e3b0e3675",
        PREPROCESSOR: "8e6281aad64f97e40534135a59dcc5d33571efae376f2a25adf5551951897ab4",
    },
)

SMOLLM2 = Model(
    name="smollm2",
    repository="HuggingFaceTB/SmolLM2-135M-Instruct",
    revision="12fd25f77366fa6b3b4b768ec3050bf629380bac",
    hashes={
        SAFETENSORS: "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
        CONFIG: "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
        TOKENIZER: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    },
)

MODELS = {
    model.name: model
    for model in [MINILM, MULTILINGUAL, JUDGE, MS_MARCO, DINOV2, WHISPER, VJEPA2, W2V_BERT, SMOLLM2]
}

# The media encoders, by role. Where there is none for text, the store's own serves.
PRESETS = {
    "light": {"video": DINOV2.name, "audio": WHISPER.name},
    "full": {"video": VJEPA2.name, "audio": W2V_BERT.name, "text": SMOLLM2.name},
}


def hashes_of(name: str) -> dict[str, str]:
    """Return the hashes of an encoder's pinned files, if it has any."""
    return dict(MODELS[name].hashes) if name in MODELS else {}
