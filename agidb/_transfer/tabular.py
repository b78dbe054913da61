"""Records for looking at: one table as CSV, or all as a plain SQLite database."""

import codecs
import csv
import json
import re
from collections.abc import Iterable
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import IO

from agidb._base.extras import import_extra
from agidb._transfer.format import COUNTED_TYPES, FIELDS, TABLES, ExportRecord
from agidb._transfer.jsonl import time_text
from agidb.errors import InputError

# Where a cell may begin: a spreadsheet that is set to semicolons or tabs splits at those instead.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]{0,64}[=+\-@＝＋－＠])")
_COLUMN_TYPES = {"flag": int, "count": int, "share": float, "number": float}
_EPISODE_COLUMNS = ("episode_id", "supersedes", "corrected_by", "cluster")


def write_csv(file: IO[bytes], type: str, records: Iterable[ExportRecord]) -> None:
    text = codecs.getwriter("utf-8-sig")(file)  # Excel needs the mark
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(FIELDS[type])
    for record in records:
        writer.writerow(_inert(cell) for cell in _cells(record).values())


def write_database(path: Path, records: Iterable[ExportRecord]) -> None:
    """Write a new SQLite file. A second copy of SQLite must never open a store's own database."""
    library = import_extra("sqlite_utils", "sqlite", InputError)
    with closing(library.Database(path, execute_plugins=False)) as database:
        database.execute("PRAGMA journal_mode = OFF")
        for type in sorted(FIELDS, key=lambda type: type != "episode"):
            fields = FIELDS[type]
            database[TABLES[type]].create(
                {name: _COLUMN_TYPES.get(field.shape, str) for name, field in fields.items()},
                pk="id" if type in ("fact", *COUNTED_TYPES) else None,
                foreign_keys=[(n, "episodes", "id") for n in _EPISODE_COLUMNS if n in fields],
            )
        try:
            for type, some in groupby(records, lambda record: record["type"]):
                database[TABLES[type]].insert_all(map(_cells, some))
            database.index_foreign_keys()
        except library.utils.sqlite3.Error as error:
            raise OSError(str(error)) from error


def _cells(record: ExportRecord) -> dict[str, object]:
    cells = {}
    for name, field in FIELDS[record["type"]].items():
        value = record[name]
        if value is not None and field.shape == "time":
            value = time_text(value)
        cells[name] = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
    return cells


def _inert(cell: object) -> object:
    """Keep a spreadsheet from running a cell as a formula."""
    if not isinstance(cell, str):
        return cell
    return _FORMULA.sub(r"\1'", cell.replace("\0", "\ufffd"))
