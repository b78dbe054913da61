from collections.abc import Callable
from mmap import mmap

import numpy as np
from numpy.typing import NDArray

def aligned_zeros(rows: int, width: int) -> NDArray[np.uint8]: ...
def decrypt_each(
    decrypt: Callable[[bytes, bytes, bytes], bytes],
    failure: type[Exception],
    source: bytes | mmap,
    offsets: NDArray[np.int64],
    nonce_bytes: int,
    size: int,
    places: list[bytes],
) -> list[bytes | None]: ...

class LaneCache:
    def __init__(self, slots: int, size: int) -> None: ...
    @property
    def is_full(self) -> bool: ...
    def absent(self, count: int) -> NDArray[np.intp]: ...
    def add(
        self, slots: NDArray[np.uint32], opened: list[bytes | None], committed: int
    ) -> None: ...
