from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.slots import Scope, Slots

IMPACT_BITS: int
MAX_IMPACT: int

def without(entries: NDArray[np.uint32], dead: NDArray[np.uint8]) -> NDArray[np.uint32]: ...

class Postings:
    def __init__(self, lists: Sequence[NDArray[np.uint32]], weights: Sequence[float]) -> None: ...
    def best(self, slots: Slots, k: int, scope: Scope) -> NDArray[np.uint32]: ...
