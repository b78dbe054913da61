"""Stands in for MiniLM where there is no time to load it, as in a hook.

The model's file begins with a table of one vector for each piece. A fitted linear map takes a
piece's row, and the sum of its text's rows, close to what the whole model would make of it.
"""

import json
import mmap
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agidb._encode.model_catalog import FITS, MINILM_GRAPH, TOKENIZER
from agidb._encode.model_files import ModelFiles

Floats = NDArray[np.float32]

FIT = FITS / "word-table.npz"

# The table's place in the pinned graph, whose bytes are the values plus 128.
_GRAPH_BYTES, _TABLE_START, _PIECES, _WIDTH, _ZERO = 22_972_370, 288_599, 30_522, 384, 128
_UNKNOWN = 100
_PART = re.compile(r"[^\W_]+|\S")
_MAX_LETTERS = 100  # BERT spells no longer word


class WordTable:
    """It has the calls of a `Bert`. Only the rows that a text needs are read from the disk."""

    def __init__(self, files: ModelFiles) -> None:
        self.name, self._files = files.model.name, files

    def ids(self, text: str) -> list[int]:
        decomposed = unicodedata.normalize("NFD", text.lower())
        plain = "".join(one for one in decomposed if unicodedata.category(one) not in ("Mn", "Cf"))
        return [id for part in _PART.findall(plain) for id in self._spelt(part)]

    def piece(self, piece_id: int) -> str:
        return self._pieces[piece_id]

    def run(self, first: Sequence[int]) -> Floats:
        # Without BLAS, whose threads take longer to start than this does.
        own, whole = self.features(first)
        fit = self._fit
        states: Floats = np.einsum("ij,jk->ik", own, fit[:_WIDTH])
        states += np.einsum("j,jk->k", whole, fit[_WIDTH:])
        return states

    def features(self, ids: Sequence[int]) -> tuple[Floats, Floats]:
        """Return each piece's direction, and the text's with a 1 after it."""
        rows = self._table[list(ids)].astype(np.float32) - _ZERO
        total = rows[1:-1].sum(axis=0)
        whole = np.append(total / np.linalg.norm(total), np.float32(1))
        return rows / np.linalg.norm(rows, axis=1, keepdims=True), whole

    def _spelt(self, word: str) -> list[int]:
        """Take the longest piece that fits, again and again."""
        ids, rest = list[int](), word[:_MAX_LETTERS]
        while rest:
            mark = "##" if ids else ""
            ends = range(len(rest), 0, -1)
            end = next((end for end in ends if mark + rest[:end] in self._vocabulary), 0)
            if not end:
                return [_UNKNOWN]
            ids.append(self._vocabulary[mark + rest[:end]])
            rest = rest[end:]
        return ids

    @cached_property
    def _vocabulary(self) -> dict[str, int]:
        definition = json.loads(self._files.verified(TOKENIZER).read_bytes())
        vocabulary: dict[str, int] = definition["model"]["vocab"]
        return vocabulary

    @cached_property
    def _pieces(self) -> list[str]:
        return list(self._vocabulary)

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        with self._files.of_size(MINILM_GRAPH, _GRAPH_BYTES).open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.ndarray((_PIECES, _WIDTH), np.uint8, mapped, _TABLE_START)

    @cached_property
    def _fit(self) -> Floats:
        with np.load(FIT) as file:
            fit: Floats = file["map"].astype(np.float32)
        return fit
