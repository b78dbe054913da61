"""The formats that can be imported. To add one, write a module like `mem0` and list it here."""

import re
from collections.abc import Iterator
from typing import Protocol

from agidb._transfer.importers.documents import (
    JSON_SUFFIXES,
    NOTE_SUFFIXES,
    TABLE_SUFFIXES,
    Document,
)
from agidb._transfer.importers.formats import (
    agi_memory,
    chatgpt,
    claude_ai,
    copilot,
    cursor,
    discord,
    letta,
    locomo,
    mcp_memory,
    mem0,
    messages,
    messenger,
    notes,
    slack,
    table,
    telegram,
    unsupported,
    whatsapp,
)
from agidb._transfer.importers.formats.assistants import TRANSCRIPTS
from agidb._transfer.importers.json_stream import Record, first_chat
from agidb._transfer.importers.message import Entry
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError


class Format(Protocol):
    NAME: str

    def read(self, document: Document, dates: DateParser) -> Iterator[Entry]:
        """Yield the entries, the same on every call. An error starts with the place at fault."""


class JsonFormat(Format, Protocol):
    def recognises(self, record: Record) -> bool:
        """Return whether a file that starts with this record is in this format."""


WITH_FOLDERS: tuple[JsonFormat, ...] = (chatgpt, claude_ai, *TRANSCRIPTS, agi_memory, copilot)
_STREAMED: tuple[JsonFormat, ...] = (telegram, discord)
_JSON_CHATS: tuple[JsonFormat, ...] = (*_STREAMED, slack, messenger)
_JSON: tuple[JsonFormat, ...] = (  # the most particular first
    *(copilot, letta, *_JSON_CHATS, *WITH_FOLDERS, cursor),
    *(mcp_memory, mem0, locomo, messages),
)
CHATS: tuple[Format, ...] = (*_JSON_CHATS, whatsapp)
"""Between people, none of whom is the user until the user says so."""
_GEMINI = (one for one in TRANSCRIPTS if one.NAME == "gemini-cli")
ONCE_MISREAD: tuple[Format, ...] = (*CHATS, letta, cursor, *_GEMINI)
"""A store may hold their files as notes or as plain messages."""
EXPORTS: tuple[Format, ...] = (*WITH_FOLDERS, *ONCE_MISREAD, mcp_memory, mem0)

_OPENS_AS_JSON = re.compile(r'[\s\ufeff\[]*\{\s*"|\s*"\{(?:\\[nrt]| )*\\"')
_HAS_CHATS = re.compile(r'"(?:messages|chats|personal_information)"\s*:')
_PROSE_SUFFIXES = (*NOTE_SUFFIXES, ".rst", ".org", ".log", "")
_OWN_FILES = {
    "agidb-export": "it is agidb's own export; name that file itself, unpacked, to `agidb import`",
    "agidb-sync": "it is part of a sync vault; run `agidb sync` on the vault's folder",
}


def detect(document: Document) -> Format:
    """Return a document's format, by content. The suffix decides only what that leaves open."""
    opening, suffix = next(document.chunks(), ""), document.suffix
    if suffix not in (".md", ".markdown"):
        unsupported.refuse_known(opening)
    if "\0" in opening and not table.recognises(opening):
        raise InputError("line 1: it is not text; unpack it, or save it as CSV, JSON or text")
    if cursor.recognises_text(opening):
        return cursor
    if suffix in (".md", ".markdown"):
        return notes
    if not _OPENS_AS_JSON.match(opening):
        if suffix not in TABLE_SUFFIXES and whatsapp.recognises(document, opening):
            return whatsapp
        if suffix in TABLE_SUFFIXES or table.recognises(opening):
            return table
        if suffix in _PROSE_SUFFIXES:
            return notes
        if suffix not in JSON_SUFFIXES:
            raise InputError(
                "line 1: it is not JSON or a table, and its format is not supported; "
                "if it is a note, rename it to .txt"
            )
    return _json_format(document, opening)


def _json_format(document: Document, opening: str) -> Format:
    if _HAS_CHATS.search(opening) and (chat := first_chat(document.chunks())):
        for format in _STREAMED:
            if format.recognises(chat):
                return format
    if (first := next(document.records(), None)) is None:
        raise InputError("line 1: the file holds no records; check that it is the right one")
    if advice := _OWN_FILES.get(str(first.fields.get("type"))):
        raise InputError(advice)
    return next(format for format in _JSON if format.recognises(first))
