"""The types that a record's fields can have, each with the check that an import applies to it."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from agidb._base import arguments
from agidb.errors import InputError

Shape = Literal["text", "time", "flag", "count", "share", "number", "list", "json"]


class Field(NamedTuple):
    shape: Shape
    check: Callable[[str, Any], object]
    required: bool = False
    is_free_text: bool = False
    """Whether it holds a user's words, which erasure and the doctor must search."""
    holds_ids: bool = False
    sql: str = ""
    """How to read it for the record `r`, unless it is a column or a list of the same name."""


def required(field: Field) -> Field:
    return field._replace(required=True)


def optional(field: Field) -> Field:
    return field._replace(required=False)


def computed(field: Field, sql: str) -> Field:
    return field._replace(sql=sql)


def matching(pattern: str, what: str) -> Field:
    """Return a text field that must match a pattern. `what` describes the pattern in errors."""
    fits = re.compile(pattern).fullmatch

    def check(name: str, value: object) -> object:
        if not isinstance(value, str) or not fits(value):
            raise InputError(f"{name} must be {what}, not {value!r:.60}")
        return value

    return Field("text", check)


def one_of(*words: str) -> Field:
    return matching("|".join(words), " or ".join(words))


def id_of(*prefixes: str) -> Field:
    field = matching(rf"(?:{'|'.join(prefixes)})_[0-9a-f]{{1,64}}", "an id that agidb gave")
    return field._replace(holds_ids=True)


def list_of(entry: Field) -> Field:
    def check(name: str, value: object) -> object:
        if not isinstance(value, list):
            raise InputError(f"{name} must be a list, not {type(value).__name__}")
        return [entry.check(f"an entry of {name}", one) for one in value]

    return entry._replace(shape="list", check=check, required=True)


def select_id(table: str, seq: str) -> str:
    """Return SQL for the id of the row of `table` whose seq is in the column `seq`."""
    return f"(SELECT id FROM {table} other WHERE other.seq = {seq})"


def select_list(name: str) -> str:
    """Return SQL for one of the lists of the record `r`, as JSON."""
    return (
        "(SELECT json_group_array(text ORDER BY position) FROM record_lines"
        f" WHERE record = r.seq AND list = '{name}')"
    )


TIME = Field("time", lambda _, instant: instant)  # whoever reads a file has parsed it
FLAG = Field("flag", arguments.checked_flag, required=True)
COUNT = Field("count", partial(arguments.checked_count, least=0, most=2**53), required=True)
SHARE = Field("share", arguments.checked_share)
LABEL = Field("text", arguments.checked_label, is_free_text=True)
NOTE = LABEL._replace(check=arguments.checked_note)
TEXT = LABEL._replace(
    check=lambda name, value: arguments.checked_text(name, value, arguments.MAX_TEXT_BYTES)
)
LINES = list_of(NOTE)
EPISODE_ID = id_of("ep")
ORIGIN = {"source": LABEL, "session_id": LABEL, "trace_id": LABEL}
