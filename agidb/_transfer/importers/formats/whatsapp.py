"""WhatsApp's "Export chat", from Android or iOS: a stamp and a sender, then lines of text."""

import re
from collections.abc import Iterator
from pathlib import Path

from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import chats
from agidb._transfer.importers.formats.whatsapp_stamps import BIDI, Stamp, StampReader, stamped
from agidb._transfer.importers.message import Entry, Message, located
from agidb._transfer.importers.text_stream import lines_of
from agidb._transfer.importers.timestamps import DateParser

NAME = "whatsapp"

_MAX_TITLE_LINES = 5
_SENDER = re.compile(r"([^:\n]{1,70}):(?!//|\d) ?(.*)", re.DOTALL)
_QUOTES = re.compile('["“”„«»]')
_LOG_LEVEL = re.compile(r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|CRITICAL|FATAL)\b")
# The app writes these in the phone's language, so they are known by their shape.
_LABEL = r"<[^\W\d_]+(?:[ '\u2019-][^\W\d_]+){1,6}\.?>|<[^\x00-\x7f]{2,30}>"
_IOS_MARK = r"\u200e(?:<[^<>\n]{1,200}>|[^\W\d_]+(?: [^\W\d_]+){1,2}$)"
_FILE = r"\w{3}-\d{8}-WA\d+\.\w+ \(.{1,40}\)|.{1,200}\.\w{2,5} \(file attached\)"
_ATTACHMENT = re.compile(rf"\A\u200e?(?:{_LABEL}|{_FILE})$|{_IOS_MARK}", re.MULTILINE)
_EDITED = re.compile(rf" \u200e?(?:{_LABEL})\Z")
_EDIT_WORDS = re.compile(r"edit|bearbeit|modifi|bewerkt|diedit|düzenlen|измен|[^\x00-\u052f]")
_NOTICE = re.compile(
    r"""(?:null|(?:this\ message\ was|you)\ deleted(?:\ this\ message)?|missed\ \w+\ call
    |waiting\ for\ this\ message|diese\ nachricht\ wurde\ gelöscht
    |du\ hast\ diese\ nachricht\ gelöscht|(?:se\ eliminó|eliminaste)\ este\ mensaje
    |ce\ message\ a\ été\ supprimé|vous\ avez\ supprimé\ ce\ message|mensagem\ apagada
    |questo\ messaggio\ è\ stato\ eliminato|dit\ bericht\ is\ verwijderd)\.?""",
    re.VERBOSE | re.IGNORECASE,
)


def recognises(document: Document, opening: str) -> bool:
    """Return whether it is a chat. A diary or a log has stamps too, but few senders."""
    lines = [line for line in opening.replace("\ufeff", "").split("\n") if line.strip()]
    if not any(map(stamped, lines[:_MAX_TITLE_LINES])):
        return False
    if re.search("whatsapp|^_chat", Path(document.address).name, re.IGNORECASE):
        return True
    senders = [_parts(found[1])[0] for found in map(stamped, lines) if found]
    people = [name for name in senders if name and not _LOG_LEVEL.search(name)]
    return len(people) * 2 >= len(senders)


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    stamps = StampReader((stamp for _, (stamp, _) in _turns(document) if stamp), dates)
    path = Path(document.address)  # on iOS the file is _chat.txt, in a zip with the chat's name
    title = path.parent.name.removesuffix(".zip") if path.stem == "_chat" else path.stem
    session = f"{NAME}/" + re.sub(r"^WhatsApp Chat (?:with|-) | \(\d+\)$", "", title)

    def message(
        place: str, turn: tuple[Stamp | None, str], omitted: chats.Omitted
    ) -> Message | None:
        stamp, (sender, text) = turn[0], _parts(turn[1])
        if not stamp:
            omitted["title(s) above the first message"] += 1
            return None
        text, attached = _ATTACHMENT.subn("", _unedited(text))
        is_notice = text.startswith("\u200e")  # how iOS marks its own words
        text = BIDI.sub("", text).strip()
        if not sender or is_notice or _NOTICE.fullmatch(text):
            omitted[chats.NOTICES] += 1
            return None
        omitted[chats.ATTACHMENTS] += attached if text else 0
        at, known_by = stamps.read(stamp), [NAME, sender, text]
        return Message(place, text, at, chats.person(sender), session, NAME, known_by=known_by)

    for place, (stamp, _) in _turns(document):  # a wrong stamp means that others are misread
        if stamp:
            with located(place):
                stamps.read(stamp)
            dates.locate(place)
    return chats.spoken(_turns(document), message)


def _turns(document: Document) -> Iterator[tuple[str, tuple[Stamp | None, str]]]:
    first = 1
    stamp: Stamp | None = None
    held: list[str] = []
    for number, line in enumerate(lines_of(document.chunks()), 1):
        found = stamped(line)
        if found and (stamp is None or _starts_message(*found, stamp)):
            if stamp or "".join(held).strip():
                yield f"line {first}", (stamp, "".join(held).rstrip())
            first, stamp, held = number, found[0], [found[1]]
        else:
            held.append(line)
    yield f"line {first}", (stamp, "".join(held).rstrip())


def _starts_message(stamp: Stamp, rest: str, last: Stamp) -> bool:
    """Tell the app's stamp from a date that was typed or pasted into a message."""
    if stamp.shape != last.shape:
        return False
    return stamp.marks == last.marks or (stamp.is_readable and bool(_parts(rest)[0]))


def _parts(rest: str) -> tuple[str, str]:
    """Return the sender and the text. A notice has no sender, but may quote a colon."""
    found = _SENDER.fullmatch(rest)
    if not found or len(_QUOTES.findall(found[1])) % 2:
        return "", rest
    return " ".join(BIDI.sub("", found[1]).split()).removeprefix("~").strip(), found[2]


def _unedited(text: str) -> str:
    mark = _EDITED.search(text)
    return text[: mark.start()] if mark and _EDIT_WORDS.search(mark[0]) else text
