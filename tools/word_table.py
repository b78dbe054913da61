"""Fits the map from MiniLM's table of pieces to its outputs, and saves it in the package."""

import random

import numpy as np

from agidb._encode.bert import Bert
from agidb._encode.model_catalog import MINILM
from agidb._encode.model_files import ModelFiles
from agidb._encode.word_pieces import WordPieces
from agidb._encode.word_table import FIT, WordTable
from tools.kinds import corpus

_MAX_PIECES = 60  # of a sentence
_FIRST_WORD, _PIECES = 2000, 30_522  # marks and single letters come before
_LISTED_WORDS, _WORDS_A_LIST = 8000, 5


def texts(table: WordTable) -> list[list[int]]:
    """Return model-written sentences, and lists of random words, since those use few rare ones."""
    rows = corpus.rows("cues") + corpus.labelled()
    pieces = {id: table.piece(id) for id in range(_FIRST_WORD, _PIECES)}
    words = [id for id, piece in pieces.items() if piece.isascii() and piece.isalpha()]
    random.Random(0).shuffle(words)
    lists = [words[at : at + _WORDS_A_LIST] for at in range(0, _LISTED_WORDS, _WORDS_A_LIST)]
    return [table.ids(row["text"])[:_MAX_PIECES] for row in rows] + lists


def main() -> None:
    files = ModelFiles(MINILM)
    bert, table = Bert(files), WordTable(files)
    inputs, outputs = [], []
    for text in texts(table):
        ids = [WordPieces.start, *text, WordPieces.end]
        own, whole = table.features(ids)
        inputs.append(np.hstack([own, np.tile(whole, (len(own), 1))])[1:-1])
        outputs.append(bert.run(ids)[1:-1])
    x, y = np.vstack(inputs), np.vstack(outputs)
    ridge = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ y)
    np.savez(FIT, map=ridge.astype(np.float16))


if __name__ == "__main__":
    main()
