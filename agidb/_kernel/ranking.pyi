from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agidb._kernel.postings import Postings
from agidb._kernel.slots import Scope, Slots

SIGNALS: tuple[str, ...]
GROUNDS: int
LOOSE_MATCH: float
MAX_INEXACT: float
MAX_DOUBTFUL: float
TOLD_BEFORE: int
TOLD_AFTER: int

class _Cue(Protocol):
    """Its lanes and terms. `Query` also reads its other weights, its speakers and its intent."""

    @property
    def lanes(self) -> NDArray[np.uint8]: ...
    @property
    def postings(self) -> Postings: ...

@final
class Query:
    def __init__(
        self,
        cue: _Cue,
        *,
        matches: Scope,
        context: Scope,
        then: Scope | None,
        theirs: Scope | None,
        passages: int,
        k: int,
        depth: int,
        trusts_terms: bool,
        mentioning: Sequence[int],
        facts: Sequence[tuple[int, float, bool]],
        is_never_stated: bool,
        is_look_up: bool,
        lacks_its_code: bool,
    ) -> None: ...

@final
class Network:
    def __init__(self, hidden: ArrayLike, output: ArrayLike) -> None: ...

@final
class Model:
    def __init__(
        self, weights: Mapping[str, float], right: Network, answerable: Network
    ) -> None: ...
    @property
    def weights(self) -> list[float]: ...

@final
class Evidence:
    def __len__(self) -> int: ...
    def rescore(
        self, model: Model, count: int, extra: NDArray[np.float64] | None = None
    ) -> None: ...
    def lift(self, model: Model, count: int, lifts: NDArray[np.float64]) -> None: ...
    def chosen(self) -> list[tuple[int, int, int, float, int, int]]: ...
    def grounds(self) -> NDArray[np.float64]: ...
    def overlap(self, column: int) -> float: ...
    def nearest_later(
        self, column: int, until: int
    ) -> list[tuple[int, int, int, tuple[float, float, float]]]: ...
    @property
    def gathered(self) -> dict[str, int]: ...
    @property
    def rows(self) -> NDArray[np.void]: ...
    @property
    def slots(self) -> NDArray[np.uint32]: ...
    @property
    def scores(self) -> NDArray[np.float64]: ...
    @property
    def exact(self) -> NDArray[np.bool_]: ...
    @property
    def echoes(self) -> NDArray[np.bool_]: ...
    @property
    def lanes(self) -> NDArray[np.float32]: ...
    @property
    def signals(self) -> dict[str, NDArray[np.float32]]: ...

def rank(
    store: Slots,
    query: Query,
    model: Model,
    count: int,
    only_ask: Callable[[list[int]], Sequence[bool]],
) -> Evidence: ...
