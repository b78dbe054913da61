"""Delimited text, as R, pandas, MATLAB and spreadsheets write it.

A table may have headings. A first column is dropped if it holds names, or if its heading is empty
or a word such as `time`, `onset` or `index`.
"""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._base.text_files import open_text
from agidb.errors import InputError

Rows = Iterator[tuple[int, list[str]]]

_MISSING = frozenset({"", "na", "n/a", "#n/a", "null"})
_ROW_HEADINGS = frozenset({"", "index", "time", "onset", "tr", "volume", "sample", "unnamed: 0"})
_COMMENT = re.compile(r"#(?!N/A|NAME\?|[A-Z/0]+!)")  # but not a spreadsheet's #DIV/0!
_LINES_TO_SNIFF = 20


class Table(NamedTuple):
    values: NDArray[np.float64]
    headings: list[str] | None


def lines(path: Path) -> Iterator[str]:
    """Yield the lines of a file of UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    try:
        with path.open("rb") as raw, open_text(raw) as file:
            yield from file
    except UnicodeError as error:
        raise InputError(
            f"{path} is not Unicode text; save it as UTF-8, or as .npy, .npz or .mat"
        ) from error


def rows(path: Path, *, spaces_delimit: bool = False) -> Rows:
    """Yield the number and cells of each line that is neither blank nor a `#` comment."""
    source: Iterator[str] = ("\n" if _COMMENT.match(line) else line for line in lines(path))
    head = list(islice(source, _LINES_TO_SNIFF))
    delimiter = _delimiter(head) or (" " if spaces_delimit else "\t")
    source = chain(head, source)
    if delimiter == " ":
        source = (line.strip() for line in source)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if len(cells) > 1 or (cells and cells[0].strip()):
                yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; check its quotes") from error


def number(cell: str) -> float | None:
    """Parse a cell: NaN for a missing value, and None for text."""
    if cell.lower() in _MISSING:
        return np.nan
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def column_named(headings: Sequence[str], names: Sequence[str]) -> int | None:
    """Return the column of the first of `names` that is a heading."""
    folded = [heading.lower() for heading in headings]
    return next((folded.index(name) for name in names if name in folded), None)


def read_numbers(path: Path) -> Table:
    """Read a table's numbers, without titles, headings, or a first column that only labels rows."""
    headings, source = _headed(path, rows(path, spaces_delimit=True))
    line, top = next(source)
    named = number(top[0]) is None
    if named and len(headings) == len(top) - 1:  # as R's write.table leaves it
        headings = ["", *headings]
    if len(headings) != len(top):
        headings = []  # it was a title
    counted = len(headings) > 1 and headings[0].lower() in _ROW_HEADINGS

    body, width = [], _filled(headings)
    for place, cells in _without_gaps(path, chain([(line, top)], source)):
        if len(cells) != len(top):
            raise InputError(
                f"{path}, line {place}: {len(cells)} values, where the rows above have "
                f"{len(top)}; write NaN for a missing one"
            )
        if named and not counted and number(cells[0]) is not None:
            raise _no_number(path, line, top[0])  # so it was no name
        body.append(_numbers(path, place, cells[named or counted :]))
        width = max(width, _filled(cells))
    first = int(named or counted)
    return Table(np.stack(body)[:, : width - first], headings[first:width] or None)


def _delimiter(head: Sequence[str]) -> str | None:
    """Choose the delimiter. The comma comes last, since beside another it is a decimal mark."""
    filled = [line for line in head if line.strip()]
    for delimiter in "\t;|,":
        if 2 * sum(delimiter in line for line in filled) > len(filled):
            return delimiter
    return None


def _headed(path: Path, source: Rows) -> tuple[list[str], Rows]:
    """Return the headings, which are the fullest line above the numbers, and the other rows."""
    headings: list[str] = []
    for line, cells in source:
        if not _is_heading(cells):
            return headings, chain([(line, cells)], source)
        headings = max(headings, cells, key=_filled)
    raise InputError(f"{path} holds no rows of numbers; name a table of them")


def _is_heading(cells: list[str]) -> bool:
    values = [number(cell) for cell in cells]
    if not any(value is not None and math.isfinite(value) for value in values):
        title = values[0] is None and not any(cells[1:])
        return title or None in values[1:] or not any(cells)
    # pandas heads unnamed columns 0, 1, 2 and so on.
    counted, starts = (cells[1:], (0, 1)) if cells[0].lower() in _ROW_HEADINGS else (cells, (0,))
    return len(cells) > 1 and any(
        counted == [str(first + offset) for offset in range(len(counted))] for first in starts
    )


def _without_gaps(path: Path, source: Rows) -> Rows:
    """Refuse an empty row: it may be a censored sample or spacing, and a guess shifts time."""
    gap = None
    for line, cells in source:
        if not any(cells):
            gap = gap or line
        elif gap:
            raise InputError(
                f"{path}, line {gap}: the row is empty; delete it, or fill it with NaN if it is "
                "a censored sample"
            )
        else:
            yield line, cells


def _filled(cells: list[str]) -> int:
    """Return a row's width without trailing delimiters."""
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1]), 0)


def _numbers(path: Path, line: int, cells: list[str]) -> NDArray[np.float64]:
    values = [number(cell) for cell in cells]
    if None in values:
        raise _no_number(path, line, cells[values.index(None)])
    return np.array(values)


def _no_number(path: Path, line: int, cell: str) -> InputError:
    return InputError(
        f"{path}, line {line}: {cell!r:.40} is not a number; write a plain one, or NaN"
    )
