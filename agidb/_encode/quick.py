"""Quick signatures: each distinct word is encoded once, and not in every text that has it.

A projection is linear, so each word is also projected once. Its lane in a passage is then the sign
of that, plus a share of the passage's mean, which stands in for its context.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from agidb._encode.lexical import LexicalEncoder
from agidb._encode.passages import LANES, Passage
from agidb._encode.runtime import cores
from agidb._encode.signer import LANE_BITS, Signatures, Signer, lead_of
from agidb._encode.words import Word, words_of

MIN_CHARACTERS = 32_000
"""The model reads fewer than this in a second or two, which is not worth a second stage."""

_MAX_WORDS = 16_000  # 40 MB with MiniLM
# A call of the model costs as much as ten words, so new words are read in lists.
_WORDS_A_CALL, _SEPARATOR = 32, "."
_STOP_WORD_WEIGHT, _CONTEXT_SHARE = 0.3, 1.0
_PASSAGES_AT_ONCE = 16  # so that their rows stay in the processor's cache


class QuickSigner(Signer):
    """Signs the texts that it was made for. A word's row is its vector and then its projection."""

    is_quick = True

    def __init__(
        self, exact: Signer, rows: dict[str, bytearray], filling: Sequence[Future[None]]
    ) -> None:
        super().__init__(exact.encoder, exact.matrix)
        self._unfilled, self._filling = rows, filling

    def sign(self, passages: Sequence[Passage], speaker: str | None) -> Signatures:
        lead = self._rows_of(lead_of(speaker)).sum(axis=0)
        parts = [
            self._signed(passages[at : at + _PASSAGES_AT_ONCE], lead)
            for at in range(0, len(passages), _PASSAGES_AT_ONCE)
        ]
        return Signatures(*map(np.concatenate, zip(*parts, strict=True)))

    def _signed(self, passages: Sequence[Passage], lead: NDArray[np.float32]) -> Signatures:
        rows = self._rows_of([one.words[at].text for one in passages for at in one.content])
        prefixes, lanes, start = [], [], 0
        for passage in passages:
            own = rows[start : (start := start + len(passage.content))]
            total = own.sum(axis=0) + lead
            prefixes.append(self.projection.prefix(total[:-LANE_BITS]))
            own[:, -LANE_BITS:] += total[-LANE_BITS:] * (_CONTEXT_SHARE / len(passage.words))
            lanes += [*range(start - len(own), start), *[start - 1] * (LANES - len(own))]
        bits = np.packbits(rows[:, -LANE_BITS:] > 0, axis=1, bitorder="little")
        return Signatures(np.array(prefixes), bits[lanes].reshape(len(passages), -1))

    def _rows_of(self, words: Sequence[str]) -> NDArray[np.float32]:
        joined = bytearray().join(map(self._rows.__getitem__, words))
        return np.frombuffer(joined, np.float32).reshape(-1, self.encoder.dimensions + LANE_BITS)

    @cached_property
    def _rows(self) -> dict[str, bytearray]:
        for call in self._filling:
            call.result()
        return self._unfilled


class QuickStage:
    """The first stage of one import. It keeps the rows of the words that it has seen lately."""

    def __init__(self, exact: Signer) -> None:
        self._exact, self._characters = exact, 0
        self._known: dict[str, bytearray] = {}
        self._filling: list[Future[None]] = []

    def signer_for(self, said: Sequence[tuple[str, str | None]]) -> Signer:
        """Return a signer for these texts and speakers: a quick one, once the import is large.

        Their new words are encoded on other threads, until it first signs.
        """
        self._characters += sum(len(text) for text, _ in said)
        if self._characters < MIN_CHARACTERS or isinstance(self._exact.encoder, LexicalEncoder):
            return self._exact
        texts = [":", *(f"{speaker or ''} {text}" for text, speaker in said)]
        words = {word.text: word for word in words_of(" ".join(texts))}
        self._learn(words.values())
        rows = {text: self._known[text.lower()] for text in words}
        for word in list(islice(self._known, max(len(self._known) - _MAX_WORDS, 0))):
            del self._known[word]
        return QuickSigner(self._exact, rows, self._filling)

    def _learn(self, words: Iterable[Word]) -> None:
        """Start to encode the new words. Known ones move to the end, where they stay longest."""
        new = []
        for word in words:
            if (row := self._known.pop(key := word.text.lower(), None)) is None:
                new.append((word, row := bytearray()))
            self._known[key] = row
        pool = ThreadPoolExecutor(cores())
        self._filling = [call for call in self._filling if not call.done() or call.exception()] + [
            pool.submit(self._fill, new[at : at + _WORDS_A_CALL])
            for at in range(0, len(new), _WORDS_A_CALL)
        ]
        pool.shutdown(wait=False)

    def _fill(self, new: Sequence[tuple[Word, bytearray]]) -> None:
        listed = [one for word, _ in new for one in (word.text, _SEPARATOR)]
        weights = np.array([[1 if word.term else _STOP_WORD_WEIGHT] for word, _ in new], np.float32)
        vectors = self._exact.vectors(listed)[::2] * weights
        projected = np.einsum("wd,bd->wb", vectors, self._lane_matrix)  # BLAS's threads would spin
        for (_, row), values in zip(new, np.hstack([vectors, projected]), strict=True):
            row += values.tobytes()

    @cached_property
    def _lane_matrix(self) -> NDArray[np.float32]:
        matrix = np.frombuffer(self._exact.matrix, np.int8)
        return matrix.reshape(-1, self._exact.encoder.dimensions)[-LANE_BITS:].astype(np.float32)
