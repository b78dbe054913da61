"""The MiniLM sentence encoders: a vector for each word, in its context."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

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
        return np.concatenate([self._run(part) for part in _windows(self._spelling.units(words))])

    def knows(self, word: str) -> bool:
        """Return whether the word is whole in the vocabulary, and so no typo."""
        return self._spelling.is_whole(word)

    def _run(self, units: list[Unit]) -> NDArray[np.float32]:
        pieces = chain.from_iterable(unit.ids for unit in units)
        states = self._bert.run([self._spelling.start, *pieces, self._spelling.end])
        starts = list(accumulate((len(unit.ids) for unit in units[:-1]), initial=1))
        # Summed and shared out, so that the mean over words points where the model's own does.
        sums: NDArray[np.float32] = np.add.reduceat(states[:-1], starts)
        sums[[unit.ids[0] == self._spelling.unknown for unit in units]] = 0
        counts = np.array([unit.words for unit in units])
        sums /= counts[:, np.newaxis].astype(np.float32)
        return np.repeat(sums, counts, axis=0)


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
