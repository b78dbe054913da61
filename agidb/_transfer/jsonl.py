"""Records as JSON Lines, between a header and a last line that vouches for them."""

import functools
import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from datetime import UTC
from pathlib import Path
from typing import IO

from agidb._base.instants import Calendar, parse_moment
from agidb._base.text_files import decode, open_text
from agidb._transfer.format import FIELDS, VERSION, ExportRecord, checked
from agidb.errors import InputError, LimitError

MARK = "agidb-export"
MAX_LINE_BYTES = 1 << 26

IN_UTC = Calendar(UTC)

_EXPORT_AGAIN = "export it again"
_TIMES = {name for own in FIELDS.values() for name, field in own.items() if field.shape == "time"}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@functools.lru_cache(maxsize=256)  # a batch's records share one
def time_text(instant: int) -> str:
    return IN_UTC.moment(instant).isoformat(timespec="microseconds").replace("+00:00", "Z")


def line_of(record: ExportRecord) -> str:
    """Return a record as JSON, without its null fields and with no line ending."""
    shown = {name: value for name, value in record.items() if value is not None}
    for name in _TIMES.intersection(shown):
        shown[name] = time_text(shown[name])
    if "metadata" in shown:
        shown["metadata"] = json.loads(shown["metadata"])
    return _encode(shown)


def parsed(line: str | bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        raise InputError("this is not a whole line of JSON") from None


def record_of(given: object) -> ExportRecord:
    return checked(given, _instant)


def require_known_version(header: ExportRecord) -> None:
    if header.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"the format's version is {header.get('version')!r:.20}, and this agidb reads "
            f"up to {VERSION}; upgrade agidb"
        )


def write(file: IO[bytes], header: ExportRecord, records: Iterable[ExportRecord]) -> None:
    digest = hashlib.sha256()
    for part in ([header], records):
        for record in part:
            line = f"{line_of(record)}\n".encode()
            digest.update(line)
            file.write(line)
    file.write(f"{_encode({'type': 'end', 'sha256': digest.hexdigest()})}\n".encode())


def recognises(start: bytes) -> bool:
    text = decode(start, errors="replace").lstrip()
    first = text.partition("\n")[0].partition("\r")[0]
    try:
        header = parsed(first)
    except InputError:
        return False
    return isinstance(header, dict) and header.get("type") == MARK


def read(path: Path, file: IO[bytes]) -> Iterator[tuple[str, ExportRecord]]:
    """Yield the header, then each record, with its place. Only the end shows the file is whole."""
    digest, place, has_ended = hashlib.sha256(), "", False
    for number, line in _numbered(path, file):
        is_header, place = not place, f"line {number}"
        try:
            given = parsed(line)
            if has_ended:
                raise InputError("this comes after the last line; import each export by itself")
            if is_header and isinstance(given, dict):
                require_known_version(given)
                yield place, given
            elif isinstance(given, dict) and given.get("type") == "end":
                _require_unchanged(given, digest.hexdigest())
                has_ended = True
            else:
                yield place, record_of(given)
        except InputError as error:
            remedy = "" if ";" in str(error) else f"; {_EXPORT_AGAIN}"
            raise type(error)(f"{path}, {place}: {error}{remedy}") from None
        digest.update(f"{line}\n".encode())
    if not has_ended:
        raise InputError(f"{path} is cut short after {place}; copy or {_EXPORT_AGAIN}")


def _require_unchanged(end: ExportRecord, digest: str) -> None:
    if end.get("sha256") not in (None, digest):
        raise InputError(
            f"the lines before this have changed since they were exported; {_EXPORT_AGAIN}, "
            'or if you meant to edit them, make this line {"type":"end"}'
        )


def _numbered(path: Path, raw: IO[bytes]) -> Iterator[tuple[int, str]]:
    number = 0
    file = open_text(raw) if raw.seekable() else io.TextIOWrapper(raw, "utf-8")  # as written
    try:
        while line := file.readline(MAX_LINE_BYTES):
            number += 1
            if len(line) == MAX_LINE_BYTES:
                raise LimitError(f"{path}, line {number}: over 64 MiB; {_EXPORT_AGAIN}")
            if line := line.strip(" \t\n"):
                yield number, line
    except UnicodeError:
        raise InputError(
            f"{path} is not UTF-8 somewhere after line {number}; {_EXPORT_AGAIN}"
        ) from None
    finally:
        if not raw.closed:
            file.detach()  # the caller closes it


def _instant(name: str, value: object) -> int:
    moment = parse_moment(name, value)
    if moment.utcoffset() is None:
        raise InputError(f"{name} has no time zone; end it with Z or an offset")
    return IN_UTC.instant(name, moment)
