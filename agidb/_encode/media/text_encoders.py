"""Encoders for the text of a multimodal episode: a Llama-family model, or the store's own."""

import functools
import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agidb._encode.conversion import checksum
from agidb._encode.media.loaders import Lazy, Pinned, TorchModel
from agidb._encode.model_catalog import CONFIG, SMOLLM2, TOKENIZER
from agidb._encode.passages import split_passages
from agidb._encode.runtime import load_tokenizer
from agidb._encode.signer import Signer
from agidb.errors import EncoderError
from agidb.types.media import Intake, Latents

_WINDOW_TOKENS = 512

# A language model's states all lean one way. Their mean over these is taken for that direction.
_ORDINARY_TEXTS = (
    "The train leaves at half past nine.",
    "Could you send me the report before Friday?",
    "A brown dog is running along the beach.",
    "I never liked olives until last summer.",
    "The server returned an error after the update.",
    "She planted tomatoes, beans and a row of sunflowers.",
    "Prices rose by three percent in the second quarter.",
    "whiteboard from the planning meeting",
    "Take one tablet twice a day, with food.",
    "We watched the storm from the kitchen window.",
    "Thanks, that sounds good to me!",
    "The orchestra played the second movement too slowly.",
)


class StoreText(Lazy[Signer]):
    """Gives a vector for each passage, from the encoder that the store has anyway."""

    intake = Intake()

    def __init__(self, name: str, signer: Callable[[], Signer]) -> None:
        super().__init__()
        self.name, self._signer = name, signer

    @property
    def dimensions(self) -> int:
        return self.loaded.encoder.dimensions

    def encode(self, stimulus: str) -> Latents:
        passages = ([word.text for word in one.words] for one in split_passages(stimulus))
        return Latents(np.stack([self.loaded.vectors(words).mean(axis=0) for words in passages]))

    def _load(self) -> Signer:
        return self._signer()


class _Llama:
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        self._tokenizer = load_tokenizer(folder / TOKENIZER)
        self._model, self._start = TorchModel("LlamaModel", folder), config["bos_token_id"]
        self._centre = np.mean([self._states(text).mean(axis=0) for text in _ORDINARY_TEXTS], 0)

    def encode(self, text: str) -> Latents:
        return Latents(self._states(text) - self._centre)

    def _states(self, text: str) -> NDArray[np.float32]:
        """Return each window's mean, without its first token, which only gathers attention."""
        ids = list(self._tokenizer.encode(text, add_special_tokens=False).ids)
        rows = []
        for window in np.array_split(ids, -(-len(ids) // _WINDOW_TOKENS)):
            batch = np.array([[self._start, *window]], np.int64)
            rows.append(self._model.states("input_ids", batch, use_cache=False)[1:].mean(axis=0))
        return np.stack(rows)


class SmolLM2(Pinned[_Llama]):
    model = SMOLLM2
    intake = Intake()

    def encode(self, stimulus: str) -> Latents:
        return self.loaded.encode(stimulus)

    def _load(self) -> _Llama:
        return _Llama(self.files().all_verified()[CONFIG].parent, self.config)


class LlamaFolder(Lazy[_Llama]):
    """A Llama model in the user's folder. Its name holds its files' hash, so a store pins them."""

    intake = Intake()

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        super().__init__()
        self._folder = Path(folder).expanduser().absolute()
        self._weights = sorted(self._folder.glob("*.safetensors"))
        try:
            self._config = json.loads((self._folder / CONFIG).read_bytes())
            self.dimensions = int(self._config["hidden_size"])
            is_llama = self._config["model_type"] == "llama"
        except (OSError, ValueError, LookupError, TypeError):
            is_llama = False
        if not (is_llama and self._weights and (self._folder / TOKENIZER).is_file()):
            raise EncoderError(
                f"{self._folder} holds no Llama-family model; name a folder with its {CONFIG}, "
                f"{TOKENIZER} and .safetensors files"
            )

    @functools.cached_property
    def name(self) -> str:
        files = (self._folder / CONFIG, self._folder / TOKENIZER, *self._weights)
        return f"llama-{hashlib.sha256(''.join(map(checksum, files)).encode()).hexdigest()}"

    def encode(self, stimulus: str) -> Latents:
        return self.loaded.encode(stimulus)

    def _load(self) -> _Llama:
        return _Llama(self._folder, self._config)
