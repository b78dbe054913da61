"""Telegram Desktop's `result.json`, of one chat or of a whole account."""

from collections.abc import Iterator

from agidb._base.loose_json import dict_of, text_of, well_formed
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import chats
from agidb._transfer.importers.formats.export_helpers import given, label_of
from agidb._transfer.importers.json_stream import ChatTurn, Record, read_chat_turns
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser

NAME = "telegram"

_MEDIA = ("photo", "file", "poll", "location_information", "contact_information")


def recognises(record: Record) -> bool:
    match record.fields:
        case {"messages": [{"type": "message" | "service"} as first, *_]}:
            is_chat = {"type", "id"} <= record.fields.keys() and "date" in first
            return is_chat or not first.keys().isdisjoint(("date_unixtime", "from_id", "actor_id"))
    return False


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    def message(place: str, turn: ChatTurn, omitted: chats.Omitted) -> Message | None:
        chat, fields = turn
        if fields.get("type") == "service":
            omitted[chats.NOTICES] += 1
            return None
        chat_id, id = label_of(chat.get("id")), label_of(fields.get("id"))
        sender, sender_id = text_of(fields.get("from")), label_of(fields.get("from_id"))
        speaker = chats.person(sender, sender_id, text_of(chat.get("name")))
        details = {"title": title} if (title := text_of(chat.get("name"))) else {}
        if is_forwarded := "forwarded_from" in fields:  # the words are someone else's
            details["forwarded_by"] = speaker
            speaker = chats.person(text_of(fields["forwarded_from"]))
        if text := _text(fields.get("text")):
            omitted[chats.ATTACHMENTS] += any(name in fields for name in _MEDIA)
        return Message(
            place,
            text,
            dates.parse(fields.get("date_unixtime") or fields.get("date")),
            speaker,
            f"{NAME}/{chat_id or title or 'chat'}",
            NAME,
            details=details | given(fields, "author"),
            id=f"{NAME}:{chat_id}:{id}" if chat_id and id else None,
            known_by=[NAME, speaker, text],
            other_names=() if is_forwarded else (sender_id,),
        )

    return chats.spoken(read_chat_turns(document.chunks()), message)


def _text(text: object) -> str:
    """Join the pieces that a text is cut into wherever its style changes."""
    shown = []
    for piece in text if isinstance(text, list) else [text]:
        words = dict_of(piece).get("text", piece)
        target = text_of(dict_of(piece).get("href"))
        if isinstance(words, str):
            shown.append(words + f" ({target})" * (target not in words))
    return well_formed("".join(shown)).strip()
