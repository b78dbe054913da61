"""The MiniLM sentence encoders: a vector for each word, in its context."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from agidb._encode.bert import Bert
from agidb._encode.word_pieces import Spelling, Unit
from agidb._encode.word_table import WordTable

_MAX_PIECES_A_CALL = 254


class MiniLMEncoder:
    dimensions = 384

    def __init__(self, bert: Bert | WordTable, spelling: type[Spelling]) -> None:
        self.name = bert.name
        self._bert = bert
        self._spelling = spelling(bert)

    def encode(self, words: Sequence[str]) -> NDArray[np.float32]:
        if not words:
            return np.empty((0, self.dimensions), np.float32)
        parts = [self._run(part) for part in _windows(self._spelling.units(words))]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def knows(self, word: str) -> bool:
        """Return whether the word is whole in the vocabulary, and so no typo."""
        return self._spelling.is_whole(word)

    def _run(self, units: list[Unit]) -> NDArray[np.float32]:
        spelling = self._spelling
        pieces = [piece for unit in units for piece in unit.ids]
        sums = self._bert.run([spelling.start, *pieces, spelling.end])[1:-1]
        # Summed and shared out, so that the mean over words points where the model's own does.
        if len(pieces) > len(units):
            starts = list(accumulate([len(unit.ids) for unit in units[:-1]], initial=0))
            sums = np.add.reduceat(sums, starts)
        if spelling.unknown in pieces:
            sums[[unit.ids[0] == spelling.unknown for unit in units]] = 0
        counts = [unit.words for unit in units]
        if max(counts) == 1:
            return sums
        return np.repeat(sums / np.array(counts, np.float32)[:, np.newaxis], counts, axis=0)


def _windows(units: Iterable[Unit]) -> Iterator[list[Unit]]:
    window: list[Unit] = []
    size = 0
    for unit in units:
        if size + len(unit.ids) > _MAX_PIECES_A_CALL:
            yield window
            window, size = [], 0
        window.append(unit)
        size += len(unit.ids)
    yield window
