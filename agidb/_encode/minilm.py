"""all-MiniLM-L6-v2 on onnxruntime: a vector for each word, in its context."""

import functools
import threading
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agidb._encode.model_files import ModelFiles
from agidb._encode.runtime import load_tokenizer, start_session
from agidb._encode.words import fold

_UNKNOWN, _START, _END = 100, 101, 102
_MOST_PIECES_A_WORD = 12
_MOST_PIECES_A_CALL = 254
_LAST_LATIN_LETTER = "\u024f"


class MiniLMEncoder:
    name = "minilm"
    dimensions = 384

    def __init__(self, files: ModelFiles) -> None:
        self.files = files
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None
        self._pieces = functools.lru_cache(maxsize=1 << 15)(self._tokenize)

    def encode(self, words: Sequence[str]) -> NDArray[np.float32]:
        pieces = [self._pieces(word) for word in words]
        vectors = np.concatenate([self._run(window) for window in _windows(pieces)])
        unknown = [at for at, ids in enumerate(pieces) if ids[0] == _UNKNOWN]
        if unknown:
            vectors[unknown] = 0
        return vectors

    def knows(self, word: str) -> bool:
        """Whether the word is whole in the vocabulary, and so no typo."""
        pieces = self._pieces(word)
        return len(pieces) == 1 and pieces[0] != _UNKNOWN

    def _model(self) -> tuple[Any, Any]:
        """Loaded on first use, so that commands which only list records start quickly."""
        with self._loading:
            if self._loaded is None:
                self._loaded = (
                    load_tokenizer(self.files.read("tokenizer.json")),
                    start_session(self.files.read("onnx/model_quantized.onnx")),
                )
            return self._loaded

    def _tokenize(self, word: str) -> tuple[int, ...]:
        # The model spells other scripts letter by letter, which makes all their words alike.
        if any(letter > _LAST_LATIN_LETTER and letter.isalpha() for letter in fold(word)):
            return (_UNKNOWN,)
        tokenizer, _ = self._model()
        ids = tokenizer.encode(word.replace("’", "'"), add_special_tokens=False).ids
        return tuple(ids[:_MOST_PIECES_A_WORD]) or (_UNKNOWN,)

    def _run(self, pieces: list[tuple[int, ...]]) -> NDArray[np.float32]:
        """One unpadded window a call: in a batch, int8 scaling lets texts affect each other."""
        _, session = self._model()
        ids = np.array([[_START, *chain.from_iterable(pieces), _END]], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = session.run(None, inputs)[0][0]
        starts = list(accumulate(map(len, pieces[:-1]), initial=1))
        # Summed, not averaged, so that the mean over words points where the model's own does.
        vectors: NDArray[np.float32] = np.add.reduceat(states[:-1], starts)
        return vectors


def _windows(pieces: list[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
    start = size = 0
    for at, ids in enumerate(pieces):
        if size + len(ids) > _MOST_PIECES_A_CALL:
            yield pieces[start:at]
            start, size = at, 0
        size += len(ids)
    yield pieces[start:]
