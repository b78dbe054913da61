"""Which of a file's speakers is the user."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from agidb._base import arguments
from agidb._context import USER
from agidb._transfer.importers.message import Message
from agidb.errors import InputError

OWN_NAME = "speaker_name"
"""The metadata that keeps the name under which the user spoke."""

_MAX_LISTED = 50


class Me:
    """The names that the user goes by, in any letter case."""

    def __init__(self, names: object) -> None:
        listed = names if isinstance(names, list | tuple) else [] if names is None else [names]
        checked = (arguments.checked_label("me", name) for name in listed)
        self._names = {_folded(name): name for name in checked}
        self._found: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._names)

    def marked(self, message: Message) -> Message:
        """Return a message, as the user's if it is theirs."""
        if not self._names or not isinstance(message.speaker, str):
            return message
        mine = self._names.keys() & map(_folded, (message.speaker, *message.other_names))
        self._found |= mine
        if not mine or message.speaker == USER:
            return message
        details = {**message.details, OWN_NAME: message.speaker}
        return replace(message, speaker=USER, details=details, keyed_as=message.keyed_as or message)

    def require_found(self, speakers: Sequence[str]) -> None:
        if unknown := [name for key, name in self._names.items() if key not in self._found]:
            others = [repr(name) for name in speakers if name != USER]
            listed = ", ".join(others[:_MAX_LISTED]) + ", ..." * (len(others) > _MAX_LISTED)
            remedy = f"pass one of {listed}" if others else "it names no one, so leave it out"
            raise InputError(f"nobody in it is called {unknown[0]!r}; for --me (me=), {remedy}")


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
