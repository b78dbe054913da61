"""Messenger and Instagram: Meta's `message_1.json`, and the export of an encrypted chat."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from agidb._base.loose_json import dict_of, list_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import chats
from agidb._transfer.importers.formats.export_helpers import turns_of
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser

NAME = "messenger"

_MEDIA = ("photos", "videos", "audio_files", "files", "gifs", "media")
_NOTICE_FLAGS = ("is_unsent", "isUnsent", "users")
_NOTICE_TYPES = ("Call", "Subscribe", "Unsubscribe", "placeholder")
_NOTICE = re.compile(  # the app writes these as if the sender had
    r"(?:\S+ ){0,4}(?:sent an attachment\.|[Rr]eacted \S+ to your message|[Ll]iked a message)"
    r"|You are now connected on Messenger\.?"
)


def recognises(record: Record) -> bool:
    match record.fields:
        case {"messages": [{"sender_name": _, "timestamp_ms": _}, *_]}:
            return True
        case {"participants": list(), "messages": list()}:
            return "threadName" in record.fields or "thread_path" in record.fields
    return False


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    for record in document.records():
        yield from _thread(record, dates)


def _thread(record: Record, dates: DateParser) -> Iterator[Entry]:
    thread = record.fields
    people = [
        _decoded(dict_of(one).get("name", one)) for one in list_of(thread.get("participants"))
    ]
    title = _decoded(thread.get("title") or thread.get("threadName")) or ", ".join(people)[:200]
    session = f"{NAME}/{text_of(thread.get('thread_path')).rpartition('/')[2] or title}"

    def message(place: str, fields: dict[str, Any], omitted: chats.Omitted) -> Message | None:
        text = _decoded(fields.get("content") or fields.get("text"))
        is_notice = "call_duration" in fields or fields.get("type") in _NOTICE_TYPES
        if is_notice or any(map(fields.get, _NOTICE_FLAGS)) or _NOTICE.fullmatch(text):
            omitted[chats.NOTICES] += 1
            return None
        if text := text or text_of(dict_of(fields.get("share")).get("link")):
            omitted[chats.ATTACHMENTS] += sum(len(list_of(fields.get(one))) for one in _MEDIA)
        speaker = chats.person(_decoded(fields.get("sender_name") or fields.get("senderName")))
        at = dates.parse(fields.get("timestamp_ms") or fields.get("timestamp"))
        details, known_by = {"title": title} if title else {}, [NAME, speaker, text]
        return Message(place, text, at, speaker, session, NAME, details=details, known_by=known_by)

    turns = list(turns_of(record))
    is_newest_first = "threadName" not in thread
    return chats.spoken(reversed(turns) if is_newest_first else turns, message)


def _decoded(text: object) -> str:
    """Return a text as it was typed: Meta writes each byte of its UTF-8 as a character."""
    with suppress(UnicodeError):
        text = text.encode("latin-1").decode() if isinstance(text, str) else text
    return text_of(text)
