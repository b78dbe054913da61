"""mem0 with no LLM: embedded Qdrant, over the MiniLM file that agidb uses."""

import os
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from serving import serve

_DIMENSIONS = 384
_MAX_TOKENS = 256  # where sentence-transformers, mem0's usual way to this model, cuts a text
_USER = "evaluation"


class MiniLM:
    """Mean-pooled, with the methods of mem0's `EmbeddingBase`."""

    def __init__(self, config: object) -> None:
        self.config = config
        folder = Path(os.environ["MINILM_FOLDER"])
        runtime = import_module("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # as in agidb
        self._model = runtime.InferenceSession(folder / "onnx/model_quantized.onnx", options)
        self._tokenizer = import_module("tokenizers").Tokenizer.from_file(
            str(folder / "tokenizer.json")
        )
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vector = self._model.run(None, inputs)[0][0].mean(axis=0)
        return list(map(float, vector / np.linalg.norm(vector)))

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return [self.embed(text) for text in texts]


class Mem0:
    def __init__(self, folder: Path) -> None:
        # These are read on import, so it comes after them.
        os.environ.update(MEM0_TELEMETRY="False", ORT_DISABLE_TELEMETRY="1", MEM0_DIR=str(folder))
        # The names of embedders are a closed list, so one entry is pointed here.
        embedders = import_module("mem0.utils.factory").EmbedderFactory.provider_to_class
        embedders["huggingface"] = f"{__name__}.{MiniLM.__name__}"
        qdrant = {"path": str(folder / "qdrant"), "embedding_model_dims": _DIMENSIONS}
        self._memory = import_module("mem0").Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {}},
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "llm": {"provider": "openai", "config": {"api_key": "never-used"}},
                "history_db_path": str(folder / "history.db"),
            }
        )

    def describe(self) -> dict[str, str]:
        bm25, entities = ("on" if find_spec(name) else "off" for name in ("fastembed", "spacy"))
        notes = f"infer=False, MiniLM, threshold 0, BM25 {bm25}, entity boost {entities}"
        return {"name": "mem0", "notes": f"{metadata.version('mem0ai')}, {notes}"}

    def add(self, id: str, text: str) -> None:
        self._memory.add(text, user_id=_USER, metadata={"message": id}, infer=False)

    def search(self, cue: str, k: int) -> list[str]:
        found = self._memory.search(cue, top_k=k, filters={"user_id": _USER}, threshold=0.0)
        return [item["metadata"]["message"] for item in found["results"]]


if __name__ == "__main__":
    serve(Mem0)
