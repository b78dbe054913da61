"""Delimited text, as R, pandas, MATLAB and spreadsheets write it."""

import csv
import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb.errors import InputError

_MISSING = frozenset({"", "na", "n/a", "#n/a", "null"})
_ROW_HEADINGS = frozenset({"", "index", "time", "onset", "tr", "volume", "sample", "unnamed: 0"})
_LINES_TO_SNIFF = 20


class Table(NamedTuple):
    values: NDArray[np.float64]
    headings: list[str] | None


def lines(path: Path) -> Iterator[str]:
    """Of UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    with path.open("rb") as raw:
        encoding = json.detect_encoding(raw.read(4))
    try:
        with path.open(encoding=encoding) as file:
            yield from file
    except UnicodeError as error:
        raise InputError(
            f"{path} is not Unicode text; save it as UTF-8, or as .npy, .npz or .mat"
        ) from error


def rows(path: Path, *, spaces_delimit: bool = False) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each line that is neither blank nor a `#` comment."""
    source: Iterator[str] = ("\n" if line.startswith("#") else line for line in lines(path))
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
    """NaN for a missing value, and None for text."""
    if cell.lower() in _MISSING:
        return np.nan
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def column_named(headings: Sequence[str], names: Sequence[str]) -> int | None:
    """The column of the first of `names` that is a heading."""
    folded = [heading.lower() for heading in headings]
    return next((folded.index(name) for name in names if name in folded), None)


def read_numbers(path: Path) -> Table:
    """Without titles, headings, or a first column that only names or counts the rows."""
    headings: list[str] | None = None
    body: list[NDArray[np.float64]] = []
    named_rows = False
    for line, cells in rows(path, spaces_delimit=True):
        values = [number(cell) for cell in cells]
        if not body and _is_heading(cells, values):
            headings = cells if any(cells) else headings
            continue
        if values[0] is None and (named_rows or not body):
            named_rows, values[0] = True, np.nan
        if None in values:
            raise InputError(
                f"{path}, line {line}: {cells[values.index(None)]!r:.40} is not a number; "
                "write a plain number, or NaN"
            )
        if body and len(values) != len(body[0]):
            raise InputError(
                f"{path}, line {line}: {len(values)} values, where the rows above have "
                f"{len(body[0])}; write NaN for a missing one"
            )
        body.append(np.array(values))
    if not body:
        raise InputError(f"{path} holds no rows of numbers; name a table of them")
    return _without_margins(np.stack(body), headings, named_rows)


def _delimiter(head: Sequence[str]) -> str | None:
    """The comma comes last, since beside another delimiter it is a decimal mark."""
    filled = [line for line in head if line.strip()]
    for delimiter in "\t;|,":
        if 2 * sum(delimiter in line for line in filled) > len(filled):
            return delimiter
    return None


def _is_heading(cells: list[str], values: list[float | None]) -> bool:
    if not any(cells) or None in values[1:] or (values[0] is None and not any(cells[1:])):
        return True
    counted = cells if cells[0] else cells[1:]  # pandas heads unnamed columns 0, 1, 2 and so on
    starts = (0,) if cells[0] else (0, 1)
    return len(cells) > 1 and any(
        counted == [str(first + offset) for offset in range(len(counted))] for first in starts
    )


def _without_margins(
    values: NDArray[np.float64], headings: list[str] | None, named_rows: bool
) -> Table:
    width = values.shape[1]
    if headings and named_rows and len(headings) == width - 1:  # as R's write.table leaves it
        headings = ["", *headings]
    if headings and len(headings) != width:
        headings = None  # it was a title
    counted_rows = width > 1 and headings is not None and headings[0].lower() in _ROW_HEADINGS
    first = int(named_rows or counted_rows)
    while width > 1 and np.isnan(values[:, width - 1]).all() and headings and not headings[-1]:
        width, headings = width - 1, headings[:-1]
    return Table(values[:, first:width], headings[first:] if headings else None)
