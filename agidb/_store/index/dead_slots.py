"""Which slots belong to unlearned episodes, as of one snapshot."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import apsw
import numpy as np
from numpy.typing import NDArray


class DeadSlots(NamedTuple):
    bits: NDArray[np.uint8]
    """A bit for each slot up to the last dead one, lowest first."""
    in_postings: bool
    """Whether any is still in the inverted index, as it is until it is erased."""


def load(connection: apsw.Connection, spaces: Sequence[int]) -> DeadSlots | None:
    listed, in_postings = connection.execute(
        "SELECT group_concat(first_slot << 32 | passages), max(state = 'forgotten')"
        " FROM dead_slots WHERE space IN (SELECT value FROM json_each(?))",
        (str(list(spaces)),),
    ).get
    if not listed:
        return None
    runs = np.fromstring(listed, np.int64, sep=",")
    return DeadSlots(as_bits(slots_of(runs >> 32, runs & 0xFFFFFFFF)), bool(in_postings))


def slots_of(firsts: Iterable[int], lengths: Iterable[int]) -> NDArray[np.int64]:
    """Expand runs, given by their first slots and their lengths, into every slot."""
    starts, counts = (
        given if isinstance(given, np.ndarray) else np.fromiter(given, np.int64)
        for given in (firsts, lengths)
    )
    slots: NDArray[np.int64] = np.repeat(starts - counts.cumsum() + counts, counts)
    return slots + np.arange(len(slots))


def as_bits(slots: NDArray[np.int64]) -> NDArray[np.uint8]:
    flags = np.zeros(slots.max(initial=0) + 1, np.bool_)
    flags[slots] = True
    return np.packbits(flags, bitorder="little")
