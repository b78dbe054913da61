from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.slots import Scope, Slots

def nearest_later(
    store: Slots,
    context: Scope,
    cue: NDArray[np.uint8],
    owns: Iterable[int],
    *,
    slots: NDArray[np.uint32],
    gists: NDArray[np.float32],
    replies: NDArray[np.bool_],
    echoes: NDArray[np.bool_],
    until: int,
    least: float,
    most: int,
) -> list[tuple[int, int, int, int, tuple[float, float, float]]]: ...
