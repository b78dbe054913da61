import numpy as np
from numpy.typing import NDArray

from agidb._kernel.slots import Slots

SKETCH_BYTES: int

class Subset:
    def __init__(
        self, slots: NDArray[np.uint32], times: NDArray[np.int64], sketches: NDArray[np.uint8]
    ) -> None: ...
    def nearest(
        self, store: Slots, query: NDArray[np.uint8], places: NDArray[np.intp], k: int
    ) -> list[tuple[int, float]]: ...
    def nearest_since(
        self, store: Slots, slot: int, since: int, k: int
    ) -> list[tuple[int, float]]: ...
