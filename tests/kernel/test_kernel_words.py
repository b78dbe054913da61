"""The loops over words, against regular expressions, zlib and NumPy."""

import gc
import re
import weakref
import zlib
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from bit_oracle import generators
from hypothesis import given
from hypothesis import strategies as st

from agidb._base.memo import Memo
from agidb._kernel.words import add_rows, gram_buckets, split, untracked, with_pairs

texts = st.text(st.sampled_from("ab é中😀\n\x1c\xa0\u2003\0\ud800"))
sizes = st.integers(1, 1 << 15)


@given(texts, st.integers(1, 5), st.integers(1, 4))
def test_a_text_is_cut_at_white_space_and_into_bounded_chunks(text, most, remembered):
    def ends(chunk):
        return [SimpleNamespace(chunk=chunk, offset=at) for at in (0, len(chunk))]

    by_chunk, starts = Memo(ends, remembered), []
    chunks = list(re.finditer(rf"\S{{1,{most}}}", text))
    words = split(text, most, by_chunk, starts)
    assert words == split(text, most, by_chunk) == [end for hit in chunks for end in ends(hit[0])]
    assert starts == [at for hit in chunks for at in hit.span()]
    assert len(by_chunk) <= remembered


@given(texts, st.lists(texts), sizes)
def test_grams_are_hashed_by_crc32(lead, words, size):
    def hashed(grams):
        return [zlib.crc32((lead + gram).encode(errors="replace")) % size for gram in grams]

    assert gram_buckets(lead, words, size) == hashed(words)
    assert gram_buckets(lead, words, size, "^") == hashed(map(" ".join, pairwise(["^", *words])))


@given(st.lists(st.tuples(sizes, sizes)), sizes)
def test_each_pair_of_neighbours_adds_a_bucket(hashed, size):
    chain = pairwise([0, *(first for first, _ in hashed)])
    pairs = {(one * 40503 + other + 1) % size for one, other in chain}
    assert sorted(with_pairs(hashed, size)) == sorted(pairs.union(*hashed))


@given(generators, st.integers(1, 64), st.lists(st.integers(0, 9)))
def test_rows_are_summed_and_scaled(rng, width, rows):
    matrix, total = rng.integers(-99, 99, (10, width)).astype(np.float32), np.ones(width, "f4")
    add_rows(matrix, rows, 0.5, total)
    assert np.array_equal(total, 1 + 0.5 * matrix[rows].sum(axis=0))


def test_an_untracked_record_is_still_freed():
    class Record: ...

    record = untracked(untracked(Record()))
    assert not gc.is_tracked(record)
    reference = weakref.ref(record)
    del record
    assert reference() is None
    assert untracked("no container") == "no container"


def added(shape, rows, width):
    add_rows(np.zeros(shape, np.float32), rows, 1, np.zeros(width, np.float32))


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: gram_buckets("", ["a"], 0), "bucket"),
        (lambda: with_pairs([(1,)], 0), "bucket"),
        (lambda: added((2, 2), [2], 2), "within"),
        (lambda: added((2, 2), [-1], 2), "within"),
        (lambda: added((2, 2), [0], 3), "wide"),
        (lambda: added((2, 65), [0], 65), "wide"),
    ],
)
def test_shapes_and_bounds_are_checked(call, says):
    with pytest.raises(ValueError, match=says):
        call()
