from collections.abc import Sequence
from mmap import mmap
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.sealed import LaneCache

SEGMENT_SLOTS: int
SEGMENT_BYTES: int
NO_SLOT: int
ROW: np.dtype[np.void]

class SlotError(IndexError): ...

class Scope:
    def __init__(
        self,
        spaces: Sequence[int],
        *,
        since: int = ...,
        until: int = ...,
        known_at: int = ...,
        listed: NDArray[np.uint32] | None = None,
    ) -> None: ...

class Summaries:
    def __init__(self, segments: int) -> None: ...

class _Sealed(Protocol):
    cache: LaneCache
    def require_whole(self) -> None: ...
    def details(self, slots: NDArray[np.uint32]) -> NDArray[np.uint8]: ...
    def open_missing(self, slots: NDArray[np.uint32]) -> Sequence[bytes | None]: ...

class Slots:
    def __init__(
        self,
        mapped: mmap | bytes | NDArray[np.uint8],
        count: int,
        summaries: Summaries | None = None,
        sealed: _Sealed | None = None,
        committed: int | None = None,
    ) -> None: ...
    @property
    def count(self) -> int: ...
    def hide(self, dead: NDArray[np.uint8]) -> None: ...
    def nearest(
        self, query: NDArray[np.uint8], k: int, scope: Scope, *, by_sketch: bool = False
    ) -> NDArray[np.uint32]: ...
    def admitted(self, slots: NDArray[np.uint32], scope: Scope) -> NDArray[np.bool_]: ...
    def rows(self, slots: NDArray[np.uint32]) -> NDArray[np.void]: ...
    def runs(
        self, firsts: NDArray[np.uint32], lengths: NDArray[np.uint32]
    ) -> NDArray[np.uint32]: ...
    def prefixes(self, slots: NDArray[np.uint32], width: int = ...) -> NDArray[np.uint8]: ...
    def signatures(
        self, slots: NDArray[np.uint32]
    ) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]: ...
    def match_prefixes(
        self, query: NDArray[np.uint8], slots: NDArray[np.uint32]
    ) -> NDArray[np.float32]: ...
    def match_lanes(
        self, cue: NDArray[np.uint8], slots: NDArray[np.uint32]
    ) -> NDArray[np.float32]: ...
    def neighbours(
        self, firsts: NDArray[np.uint32], hops: int, scope: Scope
    ) -> NDArray[np.uint32]: ...
