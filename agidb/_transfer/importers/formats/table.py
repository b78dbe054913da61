"""CSV and TSV: a message a row, under the same names as in JSON."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import messages
from agidb._transfer.importers.formats.odd_fields import completed
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message, SkippedRecord
from agidb._transfer.importers.text_stream import MAX_LINE_CHARACTERS, lines_of
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

NAME = "csv"

_DELIMITERS = ",\t;|"
_MAX_TITLE_LINES = 50
_SEPARATOR_LINE = re.compile(r'"?sep=(.)', re.IGNORECASE)
_HOLDING_JSON = ("facts", "metadata")


class _Header(NamedTuple):
    known: int
    line: int
    delimiter: str
    names: list[str]


def recognises(opening: str) -> bool:
    """Return whether it opens as a table. A note that says "date, name, text" must not pass."""
    if not (header := _header(opening)) or header.known < 2:
        return False
    below = opening.split("\n", header.line)[header.line :]
    row = "".join(below).lstrip().partition("\n")[0]
    return '"' in row or row.count(header.delimiter) >= header.known - 1


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    opening = next(document.chunks(), "")
    if not (header := _header(opening)):
        found = opening.strip().partition("\n")[0][:80]
        raise InputError(
            f"line 1: no header has a Text, Content or Message column (found {found!r}); "
            "add a first row such as Date,Speaker,Text"
        )
    for number, line in enumerate(opening.split("\n", header.line)[: header.line - 1], 1):
        if line.strip(f'{_DELIMITERS}" ') and not _SEPARATOR_LINE.match(line):
            yield SkippedRecord(f"line {number}", "it stands above the header")
    names = _distinct(header.names)
    for place, cells in _rows(document, header, _quoting(document, header)):
        if cells[: len(names)] == header.names:
            yield SkippedRecord(place, "it repeats the header")
        elif any(cells[len(names) :]):
            raise InputError(
                f"{place}: it has more cells than the header's {len(names)}; "
                f"put double quotes round a text that holds {header.delimiter!r}"
            )
        elif any(cells):
            fields = dict.fromkeys(names) | dict(zip(names, cells, strict=False))
            yield _message(place, fields, dates)


def _message(place: str, fields: dict[str, Any], dates: DateParser) -> Message:
    if str(fields.get("column 1")).isdigit():  # pandas' row numbers, which shift with every edit
        del fields["column 1"]
    for name, cell in fields.items():
        if cell and name.lower() in _HOLDING_JSON:
            with suppress(ValueError, RecursionError):
                fields[name] = json.loads(cell)
    kept = {name: cell for name, cell in fields.items() if cell or messages.known_columns([name])}
    message = messages.message_of(Record(place, kept), dates)
    return completed(message, dates, message.at is not None)


def _header(opening: str) -> _Header | None:
    """Return the first of the rows and delimiters that give the most known names."""
    lines = opening.split("\n", _MAX_TITLE_LINES)[:_MAX_TITLE_LINES]
    stated = _SEPARATOR_LINE.match(lines[0])
    headers = []
    for number, line in enumerate(lines, 1):
        for delimiter in stated[1] if stated else _DELIMITERS:
            with suppress(csv.Error, ValueError, TypeError):
                cells = next(csv.reader(io.StringIO(line), **_dialect(delimiter)), [])
                names = [cell.strip() for cell in cells]
                if known := messages.known_columns(names):
                    headers.append(_Header(known, number, delimiter, names))
    return max(headers, key=lambda header: header.known, default=None)


def _distinct(names: Iterable[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        distinct[name if name and name not in distinct else f"{name or 'column'} {number}"] = None
    return list(distinct)


def _quoting(document: Document, header: _Header) -> int:
    """Return the quoting mode. Spreadsheets quote TSV as CSV, and most other programs do not."""
    if header.delimiter == "\t":
        try:
            for _ in _rows(document, header, csv.QUOTE_MINIMAL):
                pass
        except InputError:
            return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


def _rows(document: Document, header: _Header, quoting: Any) -> Iterator[tuple[str, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))  # it is process-wide
    lines = islice(lines_of(document.chunks()), header.line, None)
    rows = csv.reader(lines, strict=True, quoting=quoting, **_dialect(header.delimiter))
    place = f"line {header.line + 1}"
    try:
        for row in rows:
            yield place, [cell.strip() for cell in row]
            place = f"line {header.line + rows.line_num + 1}"
    except csv.Error as error:
        raise InputError(
            f"{place}: its quotes do not pair up ({error}); "
            'put double quotes round the whole cell, and write each one inside it as ""'
        ) from None


def _dialect(delimiter: str) -> dict[str, Any]:
    return {"delimiter": delimiter, "skipinitialspace": True}
