"""The search among some slots, against the similarities of them all."""

import numpy as np
import pytest

from agidb._kernel.slots import SEGMENT_BYTES, SEGMENT_SLOTS, SlotError, Slots
from agidb._kernel.subsets import SKETCH_BYTES, Subset

COUNT = 5 * SEGMENT_SLOTS


@pytest.fixture(scope="module")
def store():
    return Slots(np.random.default_rng(0).integers(0, 256, 5 * SEGMENT_BYTES, np.uint8), COUNT)


def subset_of(store, count):
    random = np.random.default_rng(count)
    slots = np.sort(random.choice(COUNT, count, replace=False)).astype(np.uint32)
    times = random.integers(0, 100, count)
    return Subset(slots, times, store.prefixes(slots, SKETCH_BYTES)), slots, times


@pytest.mark.parametrize("count", [0, 1, 7, 8, 9, 900])
def test_a_small_subset_is_searched_exactly(store, count):
    subset, slots, times = subset_of(store, count)
    (query,) = store.signatures(np.array([7], np.uint32))[0]
    similarities, places = store.match_prefixes(query, slots), np.flatnonzero(times >= 40)
    best = places[np.argsort(-similarities[places], kind="stable")[:5]]
    expected = [(place, similarities[place]) for place in best]
    assert subset.nearest(store, query, places[::-1].copy(), 5) == expected
    assert subset.nearest_since(store, 7, 40, 5) == expected


def test_a_large_subset_gives_what_is_near(store):
    subset, slots, times = subset_of(store, 5000)
    for place in (0, 2500, 4999):
        assert subset.nearest_since(store, slots[place], times[place], 1) == [(place, 1)]


def test_nothing_is_read_out_of_range(store):
    subset, slots, _ = subset_of(store, 40)
    (query,) = store.prefixes(slots[:1])
    for place in (-1, 40):
        with pytest.raises(IndexError, match="no place"):
            subset.nearest(store, query, np.array([place]), 1)
    with pytest.raises(SlotError):
        subset.nearest_since(store, COUNT, 0, 1)
    with pytest.raises(SlotError):
        subset.nearest_since(Slots(bytes(SEGMENT_BYTES), 1), 0, 0, 1)
    with pytest.raises(ValueError, match="at most"):
        subset.nearest_since(store, 0, 0, 65)
    with pytest.raises(ValueError, match="a prefix has"):
        store.prefixes(slots, 129)
