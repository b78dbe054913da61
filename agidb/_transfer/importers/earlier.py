"""Finding what an import stored of a file before its format had a reader of its own.

Such a file was read as notes or as plain messages. Reading it so again gives those episodes' keys,
so that the right messages supersede them, and what was unlearned or erased stays out.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress

from agidb._store.forgetting import tombstones
from agidb._store.store import Snapshot
from agidb._store.transfer import imported
from agidb._transfer.importers.documents import JSON_SUFFIXES
from agidb._transfer.importers.formats import messages, notes
from agidb._transfer.importers.formats.assistants import TRANSCRIPTS
from agidb._transfer.importers.keys import ContentKeys
from agidb._transfer.importers.message import Message
from agidb._transfer.importers.sources import Source
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError


class EarlierImport:
    """The keys of a file's misread episodes, by the place of the message that takes each over."""

    def __init__(self, snapshot: Snapshot, source: Source) -> None:
        self._keys: dict[object, str] = {}
        self.unpaired: list[str] = []
        """The keys of passages for which the file has too few messages."""
        self.is_exact = source.document.suffix in JSON_SUFFIXES
        """Whether each episode was one message, and not a passage of text."""
        self._snapshot, self._source = snapshot, source
        if imported.may_hold_derived_keys(snapshot):
            with suppress(InputError):  # it was refused then
                self._find_messages() if self.is_exact else self._find_passages()

    def take(self, message: Message) -> str | None:
        return self._keys.pop(self._mark(message), None)

    def _mark(self, message: Message) -> object:
        """Return what two readings of a record share. A transcript numbers its places otherwise."""
        is_transcript = self._source.format in TRANSCRIPTS
        place = message.place.removeprefix(f"{self._source.document.name}, ")
        return (hash(message.text.strip()), message.at) if is_transcript else place

    def _find_messages(self) -> None:
        def read() -> Iterator[Message]:
            found = messages.read_plainly(self._source.document, self._dates())
            return (message for message in found if message.text.strip())

        self._keys = {self._mark(one): key for one, key in _keyed(read) if self._is_known(key)}

    def _find_passages(self) -> None:
        def read() -> Iterator[Message]:
            return notes.as_written(self._source.document, self._dates())

        spans: list[tuple[int, int, str]] = []
        may_have_grown = True  # only the last passage of an earlier export can have
        for passage, key in _keyed(read):
            is_known = self._is_known(key)
            found = (passage, key) if is_known else may_have_grown and self._shorter(passage)
            may_have_grown = is_known
            if found:
                spans.append((_line(passage), _line(passage) + found[0].body.count("\n"), found[1]))
        if spans:
            self._pair(spans)

    def _shorter(self, passage: Message) -> tuple[Message, str] | None:
        for shorter in notes.beginnings(passage):
            if self._is_known(key := ContentKeys().key_of(shorter)):
                return shorter, key
        return None

    def _pair(self, spans: list[tuple[int, int, str]]) -> None:
        """Give a forgotten passage to all its messages, and another to the nearest free one."""
        entries = self._source.format.read(self._source.document, self._dates())
        lines = [_line(entry) for entry in entries if isinstance(entry, Message)]
        forgotten = tombstones.forgotten_keys(self._snapshot, [key for *_, key in spans])
        for first, last, key in spans:
            if key in forgotten:
                for line in lines[
                    max(bisect_right(lines, first) - 1, 0) : bisect_right(lines, last)
                ]:
                    self._keys[f"line {line}"] = key
        free = [line for line in lines if f"line {line}" not in self._keys]
        for first, _, key in spans:
            if key not in forgotten and free:
                self._keys[f"line {free.pop(min(bisect_left(free, first), len(free) - 1))}"] = key
            elif key not in forgotten:
                self.unpaired.append(key)

    def _is_known(self, key: str) -> bool:
        return imported.has_key(self._snapshot, key) or bool(
            tombstones.forgotten_keys(self._snapshot, [key])
        )

    def _dates(self) -> DateParser:
        return DateParser(self._source.dates.day_first)


def _keyed(read: Callable[[], Iterator[Message]]) -> Iterator[tuple[Message, str]]:
    keys = ContentKeys()
    for message in read():
        keys.note(message)
    return ((message, keys.key_of(message)) for message in read())


def _line(message: Message) -> int:
    return int(message.place.removeprefix("line "))
