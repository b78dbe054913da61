"""Grouping columns, against NumPy."""

import numpy as np
import pytest
from bit_oracle import generators
from hypothesis import given
from hypothesis import strategies as st

from agidb._kernel.columns import descending, group_maxima, grouped, union, window_maxima
from agidb._kernel.slots import NO_SLOT


@given(st.lists(st.lists(st.integers(0, 30) | st.integers(NO_SLOT - 1, NO_SLOT)), min_size=1))
def test_a_union_ascends_and_leaves_its_arrays_alone(lists):
    arrays = [np.array(one, np.uint32) for one in lists]
    assert union(*arrays).tolist() == sorted(set().union(*lists) - {NO_SLOT})
    assert [array.tolist() for array in arrays] == lists


@given(st.lists(st.floats(width=32, allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0, -1.0])))
def test_the_order_is_that_of_a_stable_sort(listed):
    scores = np.array(listed, np.float32)
    assert np.array_equal(descending(scores), np.argsort(-scores, kind="stable"))


@given(st.lists(st.integers(0, 9) | st.integers(0, 2**64 - 1), max_size=70))
def test_groups_are_numbered_as_they_appear(keys):
    distinct = list(dict.fromkeys(keys))
    groups, count = grouped(np.array(keys, np.uint64))
    assert (groups.tolist(), count) == (list(map(distinct.index, keys)), len(distinct))


@given(generators, st.integers(0, 4), st.integers(1, 40))
def test_maxima(rng, rows, columns):
    matrix = rng.standard_normal((rows, columns), np.float32)
    groups, count = grouped(rng.integers(9, size=columns))
    expected = [matrix[:, groups == group].max(axis=1) for group in range(count)]
    assert np.array_equal(group_maxima(matrix, groups, count).T, expected)
    windows = rng.integers(columns, size=(5, rng.integers(9)))
    assert np.array_equal(window_maxima(matrix, windows), matrix[:, windows].max(axis=1))


@pytest.mark.parametrize("outside", [-1, 2])
def test_indices_are_checked(outside):
    matrix = np.zeros((1, 2), np.float32)
    with pytest.raises(IndexError):
        window_maxima(matrix, np.array([[0], [outside]]))
    with pytest.raises(IndexError):
        group_maxima(matrix, np.array([0, outside]), 2)
    with pytest.raises(ValueError, match="one group for each"):
        group_maxima(matrix, np.array([0]), 2)
