"""Cutting a stream of records into lists that are small in memory, however long their texts."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

_CHARACTERS_A_RECORD = 256
_LONG_FIELDS = ("text", "metadata", "signatures", "transcript")


def batches(
    items: Iterable[T], most: int, record_of: Callable[[T], Any] = lambda item: item
) -> Iterator[list[T]]:
    batch: list[T] = []
    characters = 0
    for item in items:
        batch.append(item)
        record = record_of(item)
        characters += sum(len(record.get(name) or "") for name in _LONG_FIELDS)
        if len(batch) == most or characters >= most * _CHARACTERS_A_RECORD:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
