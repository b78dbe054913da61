"""The one way in which hooks write text: masked first, and once."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import agidb
from agidb._base.loose_json import well_formed
from agidb._base.secrets import masked

MAX_CHARACTERS = 32_000

OpenEngine = Callable[[], "agidb.Engine"]
"""Opens the store at its first call, since most events bring nothing to write."""


def safe(text: str, most: int = MAX_CHARACTERS) -> str:
    """Mask a text and then cut it, since a cut could part a secret from what marks it."""
    text = masked(well_formed(text))
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most:,} characters left out]\n{text[-most // 2 :]}"


def headline(text: str, most: int) -> str:
    line = " ".join(safe(text).split())
    return line if len(line) <= most else f"{line[:most].rpartition(' ')[0] or line[:most]}…"


def observe_once(db: "agidb.Engine", items: Sequence[Mapping[str, Any]]) -> list[str | None]:
    """Return each item's id, or None if its key is taken: it is then stored in another form."""
    ids: list[str | None] = []
    waiting = [{**item, "text": safe(item["text"])} for item in items]
    while waiting:
        try:
            return [*ids, *db.observe_many(waiting)]
        except agidb.BatchError as error:
            if not isinstance(error.__cause__, agidb.ConflictError):
                raise
            ids += [*error.stored, None]
            del waiting[: error.index + 1]
    return ids
