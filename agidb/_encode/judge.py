"""The judge: a frozen DeBERTa with small learned adapters, which reads texts at write time."""

import functools
import math
import os
import threading
from collections.abc import Callable

from agidb._encode.bert import Bert
from agidb._encode.model_catalog import JUDGE, JUDGE_PIECES
from agidb._encode.model_files import ModelFiles
from agidb.errors import EncoderError

Pieces = Callable[[str], list[int]]

REPLACES, OWN, ENGLISH = range(3)
"""The model's outputs."""

_START, _END = 1, 2
_MIN_OWN = -1.0  # a logit; it was fitted on far more borrowed words than real talk has
_EARLIER_PIECES = 52
_OPENING, _BEFORE, _SENTENCE, _AFTER = 24, 28, 48, 24  # pieces
_CHARACTERS_A_PIECE = 12  # at most; it spares tokenising a megabyte to keep a line

# It is slow to load and large, so the engines of a process share one.
_shared = functools.lru_cache(maxsize=1)(Bert)


class JudgeModel:
    """Runs the judge. Threads may share one, and an answer depends only on the texts given."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder, self._finding = folder, threading.Lock()
        self._bert: Bert | None = None

    def require(self, *, download: bool = False) -> Bert:
        """Find the model's files, or raise an `EncoderError`. It is loaded on first use."""
        with self._finding:
            if self._bert is None:
                self._bert = _shared(ModelFiles(JUDGE, self._folder, download=download))
            return self._bert

    def is_available(self, *, download: bool = False) -> bool:
        try:
            self.require(download=download)
        except EncoderError:
            return False
        return True

    def replaces(self, earlier: str, later: str) -> float | None:
        """Return the probability that `later` outdates `earlier`, or None if not in English."""
        bert = self.require()
        logits = bert.run(pair_input(bert.ids, earlier, later))
        return 1 / (1 + math.exp(-logits[REPLACES])) if logits[ENGLISH] > 0 else None

    def is_own(self, text: str, start: int, end: int) -> bool:
        """Return whether a sentence of a text is the speaker's own, and meant literally."""
        bert = self.require()
        return bool(bert.run(sentence_input(bert.ids, text, start, end))[OWN] > _MIN_OWN)


def pair_input(pieces: Pieces, earlier: str, later: str) -> list[int]:
    first = _head(pieces, earlier, _EARLIER_PIECES)
    return [_START, *first, _END, *_head(pieces, later, JUDGE_PIECES - len(first) - 3), _END]


def sentence_input(pieces: Pieces, text: str, start: int, end: int) -> list[int]:
    """Lay out a sentence in its surroundings, after the text's opening, where requests stand."""
    reach = (_OPENING + _BEFORE) * _CHARACTERS_A_PIECE
    before = pieces(_plain(text[max(start - reach, 0) : start]))
    if len(before) > _OPENING + _BEFORE:
        before = _head(pieces, text[:reach], _OPENING) + before[-_BEFORE:]
    sentence = _head(pieces, text[start:end], _SENTENCE)
    after = _head(pieces, text[end : end + reach], _AFTER)
    return [_START, *before, _END, *sentence, _END, *after, _END]


def _head(pieces: Pieces, text: str, count: int) -> list[int]:
    return pieces(_plain(text[: count * _CHARACTERS_A_PIECE]))[:count]


def _plain(text: str) -> str:
    """Keep line breaks, which the tokenizer drops, and keep "[SEP]" from being a separator."""
    return text.replace("\n", " ¶ ").replace("[", "[ ")
