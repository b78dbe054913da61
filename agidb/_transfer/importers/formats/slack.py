"""Slack's export: a folder a channel, a file a day, and `users.json` for the names."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from agidb._base.loose_json import dict_of, list_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import chats
from agidb._transfer.importers.formats.export_helpers import turns_of
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

NAME = "slack"

DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
SIDE_FILES = re.compile(
    r"(?:(?:org_)?users|channels|groups|dms|mpims|integration_logs|canvases|lists"
    r"|file_conversations|huddle_transcripts)\.json"
)

_SAID = ("", "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share")
_TS = re.compile(r"\d{10}\.\d{6}")
_MARKUP = re.compile(
    r"(?P<code>```.*?```|`[^`\n]+`)|<(?P<target>[^<>|\n]+)(?:\|(?P<label>[^<>]*))?>"
    r"|(?<![\w*])(?P<mark>[*_])(?P<stressed>[^\s*_](?:[^*_\n]{0,500}[^\s*_])?)(?P=mark)(?![\w*])",
    re.DOTALL,
)
_Names = dict[str, tuple[str, ...]]
_READ: WeakKeyDictionary[Document, _Names] = WeakKeyDictionary()  # once for all of the days


def recognises(record: Record) -> bool:
    _, first = next(turns_of(record), ("", {}))
    return first.get("type") == "message" and bool(_TS.fullmatch(text_of(first.get("ts"))))


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    path = Path(document.address)
    channel = path.parent.name if DAY_FILE.fullmatch(path.name) else path.stem
    names: _Names = {"USLACKBOT": ("Slackbot",)}
    for listing in ("channels.json", "org_users.json", "users.json"):
        names |= _listed(document.nearby(listing))
    turns = [turn for record in document.records() for turn in turns_of(record)]
    for _, fields in turns:  # guests are in no list
        if profile := _names_in(dict_of(fields.get("user_profile"))):
            names.setdefault(text_of(fields.get("user")), profile)

    def message(place: str, fields: dict[str, Any], omitted: chats.Omitted) -> Message | None:
        if (kind := text_of(fields.get("subtype"))) == "file_comment":
            comment = dict_of(fields.get("comment"))
            fields = fields | {"user": comment.get("user"), "text": comment.get("comment")}
        elif kind not in _SAID:
            omitted[chats.NOTICES] += 1
            return None
        user, ts, thread = (text_of(fields.get(name)) for name in ("user", "ts", "thread_ts"))
        bot = text_of(fields.get("username") or dict_of(fields.get("bot_profile")).get("name"))
        known = (*names.get(user, ()), bot, user, "Slack bot" * ("bot_id" in fields))
        if text := html.unescape(_plain(text_of(fields.get("text")), names)):
            attached = list_of(fields.get("files")) + list_of(fields.get("attachments"))
            omitted[chats.ATTACHMENTS] += len(attached)
        return Message(
            place,
            text,
            dates.parse(ts),
            chats.person(*known),
            f"{NAME}/{channel}" + f"/{thread}" * bool(thread),
            NAME,
            id=f"{NAME}:{channel}:{ts}",
            other_names=known,
        )

    return chats.spoken(turns, message)


def _listed(listing: Document | None) -> _Names:
    if listing and listing not in _READ:
        _READ[listing] = {}
        with suppress(InputError):  # the list is reported as a file of its own
            for _, fields in listing.records():
                if names := _names_in(fields):
                    _READ[listing][text_of(fields.get("id"))] = names
    return _READ[listing] if listing else {}


def _names_in(fields: dict[str, Any]) -> tuple[str, ...]:
    both = (fields, dict_of(fields.get("profile")))
    names = (text_of(one.get(key)) for key in ("real_name", "display_name", "name") for one in both)
    return tuple(filter(None, names))


def _plain(text: str, names: _Names) -> str:
    def shown(markup: re.Match[str]) -> str:
        if markup["stressed"]:
            return _plain(markup["stressed"], names)
        if markup["code"]:
            return re.sub(r"<(https?://[^<>|]+)(?:\|[^<>]*)?>", r"\1", markup["code"])
        target, label = markup["target"], markup["label"]
        if target[0] in "@#":
            return target[0] + names.get(target[1:], (label or target[1:],))[0]
        if target[0] == "!":
            return label or f"@{target[1:]}"
        return f"{label} ({target})" if label and label not in target else label or target

    return _MARKUP.sub(shown, text)
