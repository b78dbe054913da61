"""Finds the periods that English text names.

`finder` cuts the text into tokens. `chart` parses them by the rules in `numbers`, `dates`, `years`,
`parts`, `relative`, `weekdays`, `clock` and `ranges`. `context` drops false finds and reads tense.
"""

import re
from datetime import datetime
from typing import Literal

from agidb._language.times.lexicon import TRIGGERS
from agidb.types.extraction import Period

_WORD = re.compile("[a-z]+")
_DIGIT = re.compile("[0-9]")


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
    if not _DIGIT.search(text) and TRIGGERS.isdisjoint(_WORD.findall(text.lower())):
        return []
    # Building the grammar takes a while, so it waits for the first text that needs it.
    from agidb._language.times.finder import periods_in
    from agidb._language.times.spans import Now

    return list(periods_in(text, Now(now, generous=generous), prefer))
