"""From one file to the rows that the graph keeps of it."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from agidb._code import source_files
from agidb._code.languages import language_of, reader_of_manifest
from agidb._code.parser import outline_of
from agidb._store.code_graphs import FileRow, OutlineRow

SYNTAX_ERROR = "syntax"

Examined = tuple[FileRow, OutlineRow | None]


class Task(NamedTuple):
    path: str
    stamp: str
    known: FileRow | None


def examined(root: Path, task: Task) -> Examined:
    path, stamp, known = task
    try:
        data = source_files.read(root / path)
    except source_files.UnreadableError as error:
        return FileRow(path, "", b"", problem=str(error)), None
    row = FileRow(path, stamp, hashlib.blake2b(data, digest_size=16).digest())
    if known and known.digest == row.digest:
        return known._replace(stamp=stamp), None
    try:
        text = source_files.decoded(data)
        if not (language := language_of(path)):
            return row._replace(manifest=_manifest(path.rpartition("/")[2], text)), None
        source_files.refuse_generated(path, text)
    except source_files.UnreadableError as error:
        return row._replace(problem=str(error)), None
    outline, is_sound = outline_of(text.encode(errors="replace"), language)
    row = row._replace(
        lines=text.count("\n") + (not text.endswith("\n")),
        symbols=len(outline.definitions),
        problem="" if is_sound else SYNTAX_ERROR,
    )
    keys = json.dumps(sorted(outline.index_keys()))
    return row, OutlineRow(json.dumps(outline.imports), keys, outline.to_json())


def _manifest(name: str, text: str) -> str:
    reader = reader_of_manifest(name)
    try:
        return json.dumps(reader.manifest(name, text) if reader else {})
    except (ValueError, RecursionError) as error:
        raise source_files.UnreadableError(f"cannot be parsed ({error})") from error
