"""Finds the periods that English text names.

`finder` cuts the text into tokens. `chart` parses them by the rules in `numbers`, `dates`, `years`,
`parts`, `relative`, `weekdays`, `clock` and `ranges`. `context` drops false finds and reads tense.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cache
from string import ascii_lowercase, digits
from typing import Literal

from agidb._language.times.lexicon import TRIGGERS
from agidb.types.extraction import Period

_TRIGGERS = frozenset(map(str.encode, {*TRIGGERS, "0"}))
_LETTERS = bytes(code if chr(code) in ascii_lowercase else ord(" ") for code in range(256))
_DIGITS = digits.encode()


def find_times(
    text: str,
    now: datetime,
    prefer: Literal["past", "future"] | None = None,
    *,
    generous: bool = False,
) -> list[Period]:
    """Return the periods that `text` names, in text order and in the zone of the aware `now`.

    Where "Friday" could be either of two and the tense does not tell, `prefer` does.
    "March to May" ends as May begins, or with `generous` as it ends, which suits a search.
    """
    return _finder()(text, now, prefer, generous) if may_name_time(ascii_words(text)) else []


def ascii_words(text: str) -> list[bytes]:
    """Return the runs of English letters in lower case, and a "0" if there is a digit."""
    plain = text.lower().encode("ascii", "replace")
    return plain.translate(_LETTERS).split() + [b"0"] * (plain.translate(None, _DIGITS) != plain)


def may_name_time(words: Iterable[bytes]) -> bool:
    """Return False if a text with these `ascii_words` surely names no time."""
    return not _TRIGGERS.isdisjoint(words)


@cache
def _finder() -> Callable[..., list[Period]]:
    """Build the grammar, which takes a while, for the first text that needs it."""
    from agidb._language.times.finder import periods_in

    return periods_in
