"""The text of each sample, and what a text-embedding memory would make of it."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from agidb.errors import InputError
from agidb.evals.brain import tables
from agidb.evals.brain.rsa import Floats
from agidb.types.encoder import Encoder

_TEXT_HEADINGS = ("text", "caption", "transcript", "word")
_WORD_OR_MARK = re.compile(r"\w+|[^\w\s]")


def read_captions(path: Path, samples: int, interval_s: float | None) -> list[str]:
    """Read a line for each sample, or a table of `text`, which an `onset` column places in time."""
    if path.suffix.lower() in (".csv", ".tsv"):
        captions = _of_table(path, samples, interval_s)
    else:
        captions = [line.strip() for line in tables.lines(path)]
    if len(captions) < samples or any(captions[samples:]):
        raise InputError(
            f"{path} has {len(captions):,} captions for {samples:,} samples; give one for each, "
            "blank where there is no text, or a .tsv table with the columns onset and text"
        )
    return captions[:samples]


def embed(texts: Sequence[str], encoder: Encoder) -> Floats:
    """Return sentence vectors, with zeros where there is no text."""
    vectors = np.zeros((len(texts), encoder.dimensions), np.float32)
    for row, text in enumerate(texts):
        if words := _WORD_OR_MARK.findall(text):
            vectors[row] = encoder.encode(words).sum(axis=0)
    return vectors


def _of_table(path: Path, samples: int, interval_s: float | None) -> list[str]:
    rows = tables.rows(path)
    for _, headings in rows:
        if (text := tables.column_named(headings, _TEXT_HEADINGS)) is not None:
            break
    else:
        raise InputError(
            f"{path} has no column headed {', '.join(_TEXT_HEADINGS)}; add that heading, "
            "or save one caption a line as .txt"
        )
    onset = tables.column_named(headings, ("onset", "start"))
    filled = [(line, _cells(path, line, cells, len(headings))) for line, cells in rows]
    if onset is None or interval_s is None:
        return [cells[text] for _, cells in filled]
    captions = [""] * samples
    for line, cells in filled:
        if not cells[text]:
            continue
        seconds = tables.number(cells[onset])
        if seconds is None or not 0 <= seconds < (samples + 1) * interval_s:
            raise InputError(
                f"{path}, line {line}: the onset {cells[onset]!r:.40} is not within the "
                f"stimulus's {samples * interval_s:g} s; give seconds from its start"
            )
        sample = min(math.floor(seconds / interval_s + 1e-9), samples - 1)
        captions[sample] = f"{captions[sample]} {cells[text]}".lstrip()
    return captions


def _cells(path: Path, line: int, cells: list[str], width: int) -> list[str]:
    if any(cells[width:]):
        raise InputError(f"{path}, line {line}: more cells than headings; put the text in quotes")
    return ["" if cell == "n/a" else cell for cell in cells] + [""] * (width - len(cells))
