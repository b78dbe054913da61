"""Importing a file in two passes: the first checks all of it, and the second stores what is new."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from agidb._context import Context
from agidb._exchange import formats
from agidb._exchange.checking import check_message
from agidb._exchange.decoding import text_chunks
from agidb._exchange.keys import Keys
from agidb._exchange.message import Message, located
from agidb._exchange.records import read_records
from agidb._store import episodes, tombstones
from agidb.errors import BatchError, ConflictError, InputError
from agidb.types.reports import ImportReport

ObserveMany = Callable[[Iterable[object], Callable[[int], None] | None], list[str]]
Progress = Callable[[int, int], None]

_BATCH_MESSAGES, _BATCH_CHARACTERS = 500, 1 << 20


def import_file(
    context: Context, observe_many: ObserveMany, path: object, progress: Progress | None
) -> ImportReport:
    """`progress` is first told (0, total), once the file has passed and before any write."""
    context.store.require_writable()
    file, keys, tell = _checked_file(path), Keys(), progress or (lambda done, total: None)
    total, skipped = 0, []
    with _reading(file) as (format, messages):
        for message in messages:
            if message.blank:
                skipped.append(f"{message.place}: no text")
                continue
            with located(message.place):
                check_message(message, context.calendar)
            keys.note(message)
            total += 1
    tell(0, total)

    done = added = forgotten = 0
    with _reading(file) as (_, messages):
        # Lines that were appended since the first pass are unchecked, and wait for the next import.
        checked = islice((message for message in messages if not message.blank), total)
        for batch in _batches(checked):
            items = [(message, _item(message, keys, file)) for message in batch]
            items, unlearned = _without_forgotten(context, items)
            skipped += [f"{message.place}: was unlearned" for message in unlearned]
            forgotten += len(unlearned)
            added += _store(context, observe_many, items, file)
            done += len(batch)
            tell(done, total)
    return ImportReport(format, added, done - added - forgotten, tuple(skipped))


def _checked_file(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a str or a Path, not {type(path).__name__}")
    file = Path(os.path.expanduser(os.fsdecode(path)))
    try:
        mode = file.stat().st_mode
    except FileNotFoundError:
        raise InputError(f"there is no file {file}; check the path") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{file} cannot be read ({error}); check the path") from None
    if stat.S_ISDIR(mode):
        raise InputError(f"{file} is a folder; name a file in it")
    if not stat.S_ISREG(mode):
        raise InputError(f"{file} is a pipe or a device, and cannot be read twice; save it first")
    return file


@contextmanager
def _reading(file: Path) -> Iterator[tuple[str, Iterator[Message]]]:
    """The file's format and its messages. Any refusal inside gains the file's name."""
    with located(file, separator=", "):
        records = read_records(text_chunks(file))
        if (first := next(records, None)) is None:
            raise InputError("line 1: the file holds no records; check that it is the right one")
        format = formats.detect(first)
        yield format.NAME, chain.from_iterable(map(format.read, chain([first], records)))


def _batches(messages: Iterator[Message]) -> Iterator[list[Message]]:
    batch: list[Message] = []
    characters = 0
    for message in messages:
        batch.append(message)
        characters += len(message.text)
        if len(batch) == _BATCH_MESSAGES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _item(message: Message, keys: Keys, file: Path) -> dict[str, Any]:
    """A message with a key of its own goes in as written, so it equals the same `observe`."""
    if message.key is not None:
        return message.keywords()
    source = message.source or file.name.encode(errors="replace").decode()
    return message.keywords() | {"key": keys.key_of(message), "source": source}


def _without_forgotten(
    context: Context, items: list[tuple[Message, dict[str, Any]]]
) -> tuple[list[tuple[Message, dict[str, Any]]], list[Message]]:
    """The items that may be stored, and the messages that must not come back."""
    with context.read_own() as snapshot:
        keys = tombstones.forgotten_keys(snapshot, {item["key"] for _, item in items})
    kept = [(message, item) for message, item in items if item["key"] not in keys]
    return kept, [message for message, item in items if item["key"] in keys]


def _store(
    context: Context,
    observe_many: ObserveMany,
    items: list[tuple[Message, dict[str, Any]]],
    file: Path,
) -> int:
    """Returns how many were new."""
    with context.read_own() as snapshot:
        new = {item["key"] for _, item in items if not episodes.by_key(snapshot, item["key"])}
    # A derived key vouches for its content. A given one goes on to be compared with the store's.
    items = [(message, item) for message, item in items if message.key or item["key"] in new]
    try:
        observe_many([item for _, item in items], None)
    except BatchError as error:
        problem = (
            f"{items[error.index][0].place}: {error.reason}; "
            "the messages before it are stored, and importing again adds only the rest"
        )
        if isinstance(error.__cause__, ConflictError):
            raise ConflictError(f"{file}, {problem}") from error
        if isinstance(error.__cause__, InputError):
            raise InputError(problem) from error
        raise (error.__cause__ or error) from None  # the store's failure, not the file's
    return len(new)
