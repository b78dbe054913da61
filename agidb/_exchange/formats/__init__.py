"""The formats that can be imported. To add one, write a module like `locomo` and list it here."""

from collections.abc import Iterator
from typing import Protocol

from agidb._exchange.formats import locomo, messages
from agidb._exchange.message import Message
from agidb._exchange.records import Record


class Format(Protocol):
    NAME: str

    def recognises(self, record: Record) -> bool:
        """Whether a file that starts with this record is in this format."""

    def read(self, record: Record) -> Iterator[Message]:
        """The messages in one record. A refusal starts with the place at fault."""


FORMATS: tuple[Format, ...] = (locomo, messages)  # the most particular first


def detect(first: Record) -> Format:
    return next(format for format in FORMATS if format.recognises(first))
