from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

_Word = TypeVar("_Word")
_Record = TypeVar("_Record")

def split(
    text: str,
    max_chunk: int,
    by_chunk: Mapping[str, Iterable[_Word]],
    starts: list[int] | None = None,
) -> list[_Word]: ...
def untracked(record: _Record) -> _Record: ...
def gram_buckets(
    lead: str, words: list[str], buckets: int, first: str | None = None
) -> list[int]: ...
def with_pairs(hashed: list[tuple[int, ...]], buckets: int) -> list[int]: ...
def add_rows(
    matrix: NDArray[np.float32], rows: list[int], scale: float, total: NDArray[np.float32]
) -> None: ...
