"""What the readers of chats between people share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from agidb._transfer.importers.message import Entry, Message, SkippedRecord
from agidb.errors import InputError

NOTICES = "notice(s) of the app, such as joins, calls and deletions"
WORDLESS = "message(s) with no text, such as pictures"
ATTACHMENTS = "attachment(s), which are not read"

Omitted = Counter[str]
"""How many of each kind of thing were left out."""

_Turn = TypeVar("_Turn")


def spoken(
    turns: Iterable[tuple[str, _Turn]], read: Callable[[str, _Turn, Omitted], Message | None]
) -> Iterator[Entry]:
    """Yield the message of each turn that has one, and then one entry for all that was omitted."""
    omitted, first = Omitted(), ""
    for place, turn in turns:
        first = first or place.partition(",")[0]
        try:
            message = read(place, turn, omitted)
        except InputError as error:
            yield SkippedRecord(place, str(error))
            continue
        if message and message.text.strip():
            yield message
        elif message:
            omitted[WORDLESS] += 1
    if omitted := +omitted:
        counts = "; ".join(f"{count:,} {what}" for what, count in omitted.items())
        yield SkippedRecord(f"from {first}", counts)


def person(*names: str) -> str:
    """Return the first name there is. No speaker, or one called "user", would be the user."""
    name = next(filter(None, names), "Unknown sender")
    return f"{name} (in the chat)" if name.lower() == "user" else name
