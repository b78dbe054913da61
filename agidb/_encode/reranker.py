"""A cross-encoder, which reads a cue and a text together and scores how well they fit."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._encode.bert import Bert
from agidb._encode.model_catalog import MS_MARCO
from agidb._encode.model_files import ModelFiles
from agidb._encode.word_pieces import WordPieces
from agidb.errors import EncoderError

MAX_CUE_PIECES = 64
MAX_PAIR_PIECES = 256
_MAX_CHARACTERS = 16 * MAX_PAIR_PIECES  # spares tokenising a megabyte to keep a paragraph


class Reranker:
    """Scores texts against a cue, each on its own. Threads may share one."""

    def __init__(self, bert: Bert) -> None:
        self.name = bert.name
        self._bert = bert

    def scores(self, cue: str, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a logit for each text, higher for a better answer.

        It reads the first MAX_CUE_PIECES of the cue, and of a text what fits in MAX_PAIR_PIECES.
        """
        asked = [WordPieces.start, *self._pieces(cue, MAX_CUE_PIECES), WordPieces.end]
        room = MAX_PAIR_PIECES - len(asked) - 1
        answers = ([*self._pieces(text, room), WordPieces.end] for text in texts)
        return np.array([self._bert.run(asked, answer)[0] for answer in answers], np.float32)

    def _pieces(self, text: str, most: int) -> list[int]:
        # A bracket is a piece of its own anyway; the space keeps "[SEP]" from being a separator.
        return self._bert.ids(text[:_MAX_CHARACTERS].replace("[", "[ "))[:most]


def load_reranker(name: str, model_dir: str | os.PathLike[str] | None) -> Reranker:
    """Return the named re-ranker. Model files are fetched here, if need be, and never later."""
    if name != MS_MARCO.name:
        raise EncoderError(f"there is no re-ranker {name!r}; use {MS_MARCO.name!r}")
    return Reranker(Bert(ModelFiles(MS_MARCO, model_dir)))
