"""What every format turns its records into."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agidb.errors import InputError


@dataclass(frozen=True, slots=True)
class Message:
    """The arguments of one `observe`, not yet checked, and where in the file they stand."""

    place: str
    text: str
    at: datetime | None = None
    speaker: object = None
    session_id: object = None
    source: object = None
    trace_id: object = None
    key: object = None
    facts: object = None
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @property
    def blank(self) -> bool:
        return not self.text.strip()

    def keywords(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__match_args__ if name != "place"}


@contextmanager
def located(place: object, separator: str = ": ") -> Iterator[None]:
    """Put a place in front of any refusal raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}{separator}{error}") from None
