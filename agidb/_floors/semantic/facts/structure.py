"""A fact as one hypervector: majority(SUBJECT ^ s, PREDICATE ^ p, OBJECT ^ o).

It must be a majority. The XOR of the three pairs would forget which filler had which role.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._kernel import algebra
from agidb._kernel.symbols import bundle, symbol

Keys = tuple[str | None, str | None, str | None]
"""A subject, a relation and an object. A pattern leaves some out."""

ROLES = tuple(symbol(f"\0{role}") for role in ("subject", "predicate", "object"))
BITS = 8192

# A voter agrees with a majority of three on 3 bits in 4, which is 0.5 once chance is 0.
_SIMILARITY_OF_A_ROLE = 0.5


def bound_pairs(keys: Keys) -> list[NDArray[np.uint8]]:
    filled = zip(ROLES, keys, strict=True)
    return [algebra.bind(role, symbol(key)) for role, key in filled if key is not None]


def structure(keys: Keys) -> NDArray[np.uint8]:
    return bundle(np.array(bound_pairs(keys)))


def similarities(query: NDArray[np.uint8], vectors: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Return the query's similarity to each vector: 1 for the same bits, 0 at chance."""
    return 1 - algebra.distances(query, vectors) / (BITS / 2)


def fit(pattern: Keys, facts: Sequence[Keys]) -> NDArray[np.float64]:
    """Return roughly the share of the pattern's fillers that each fact has in the same role."""
    structures = np.array([structure(keys) for keys in facts], np.uint8).reshape(-1, BITS // 8)
    found = np.mean([similarities(pair, structures) for pair in bound_pairs(pattern)], axis=0)
    shares: NDArray[np.float64] = np.clip(found / _SIMILARITY_OF_A_ROLE, 0, 1)
    return shares
