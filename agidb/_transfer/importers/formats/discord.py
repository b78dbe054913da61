"""Discord: a channel from DiscordChatExporter or the API, or the data package of one's own."""

import re
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import Any

from agidb._base.loose_json import dict_of, list_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import chats
from agidb._transfer.importers.formats.export_helpers import label_of
from agidb._transfer.importers.json_stream import ChatTurn, Record, first_chat, read_chat_turns
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser

NAME = "discord"

_SAID = ("", "Default", "Reply", "ChatInputCommand", "ContextMenuCommand", "0", "19", "20", "23")
_MARKUP = re.compile(r"<@!?(\d+)>|<a?(:\w+:)\d+>")


def recognises(record: Record) -> bool:
    match record.fields:
        case {"guild": dict(), "channel": dict()} | {"ID": _, "Timestamp": _, "Contents": _}:
            return True
        case {"channel_id": _, "author": {"username": _}, "content": _}:
            return True
    return False


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    def message(place: str, turn: ChatTurn, omitted: chats.Omitted) -> Message | None:
        chat, fields = turn
        if label_of(fields.get("type")) not in _SAID:
            omitted[chats.NOTICES] += 1
            return None
        if "Contents" in fields:
            return _own(place, fields, Path(document.address).parent.name, dates, omitted)
        channel, names = dict_of(chat.get("channel")), _names(fields.get("author"))
        title, id = text_of(channel.get("name")), label_of(fields.get("id"))
        channel_id = label_of(channel.get("id") or fields.get("channel_id")) or title
        if text := _plain(text_of(fields.get("content")), list_of(fields.get("mentions"))):
            omitted[chats.ATTACHMENTS] += len(list_of(fields.get("attachments")))
        return Message(
            place,
            text,
            dates.parse(fields.get("timestamp")),
            chats.person(*names),
            f"{NAME}/{channel_id}",
            NAME,
            details={"title": title} if title else {},
            id=f"{NAME}:{channel_id}:{id}" if id else None,
            other_names=names,
        )

    if first_chat(document.chunks()):
        return chats.spoken(read_chat_turns(document.chunks()), message)
    return chats.spoken(((place, ChatTurn({}, one)) for place, one in document.records()), message)


def _own(
    place: str, fields: dict[str, Any], folder: str, dates: DateParser, omitted: chats.Omitted
) -> Message:
    """Read a message of the data package, which holds only what its owner sent."""
    at, channel = dates.parse(fields.get("Timestamp")), folder.removeprefix("c")
    if text := _plain(text_of(fields["Contents"]), []):
        omitted[chats.ATTACHMENTS] += len(text_of(fields.get("Attachments")).split())
    id = f"{NAME}:own:{label_of(fields.get('ID'))}"
    at = at if at.tzinfo else at.replace(tzinfo=UTC)
    return Message(place, text, at, "user", f"{NAME}/{channel}", NAME, id=id)


def _names(author: object) -> tuple[str, ...]:
    keys = ("nickname", "global_name", "name", "username", "id")
    return tuple(filter(None, (label_of(dict_of(author).get(key)) for key in keys)))


def _plain(text: str, mentions: list[Any]) -> str:
    names = {label_of(dict_of(one).get("id")): chats.person(*_names(one)) for one in mentions}
    return _MARKUP.sub(lambda markup: markup[2] or f"@{names.get(markup[1], markup[1])}", text)
