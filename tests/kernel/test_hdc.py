"""The public algebra against NumPy, on every back end that this machine has."""

import hashlib
import os
import re
import subprocess
import sys

import bit_oracle as oracle
import numpy as np
import pytest
from bit_oracle import generators, random_bytes, rows_around
from hypothesis import given
from hypothesis import strategies as st

import agidb
from agidb import hdc

ZERO = np.zeros(hdc.BYTES, np.uint8)


def unaligned(array):
    moved = np.empty(array.size + 1, np.uint8)[1:].reshape(array.shape)
    moved[...] = array
    return moved


def strided(array):
    return np.repeat(array, 2, axis=-1)[..., ::2]


def backwards(array):
    return array[::-1].copy()[::-1]


def read_only(array):
    return np.frombuffer(array.tobytes(), np.uint8).reshape(array.shape)


layouts = st.sampled_from([np.copy, np.asfortranarray, unaligned, strided, backwards, read_only])


@pytest.mark.usefixtures("each_backend")
class TestAgainstNumPy:
    @given(generators, layouts)
    def test_bind_and_hamming(self, rng, layout):
        a = random_bytes(rng, hdc.BYTES)
        for b in rows_around(rng, a, 4):
            assert np.array_equal(hdc.bind(layout(a), layout(b)), a ^ b)
            assert hdc.hamming(layout(a), layout(b)) == oracle.hamming(a, b)
        assert hdc.hamming(a, ~a) == hdc.BITS

    @given(generators, layouts, st.integers(1, 70))
    def test_bundle(self, rng, layout, count):
        rows = rows_around(rng, random_bytes(rng, hdc.BYTES), count)
        expected = oracle.majority(rows, hdc.bundle([ZERO, ~ZERO]))
        assert np.array_equal(hdc.bundle(layout(rows)), expected)
        assert np.array_equal(hdc.bundle(iter(rows[::-1])), expected)

    @pytest.mark.parametrize("count", [255, 256, 257, 1024])
    def test_a_large_bundle_is_decided_by_its_last_vote(self, count):
        winner = hdc.symbol("winner")
        rows = [~winner] * ((count - 1) // 2) + [winner] * (count // 2 + 1)
        assert np.array_equal(hdc.bundle(rows), winner)

    @given(generators, layouts, st.integers(-3 * hdc.BITS, 3 * hdc.BITS))
    def test_permute(self, rng, layout, shift):
        vector = random_bytes(rng, hdc.BYTES)
        expected = np.packbits(np.roll(np.unpackbits(vector), shift))
        assert np.array_equal(hdc.permute(layout(vector), shift), expected)

    @given(generators, layouts, st.sampled_from([0, 1, 7, 256, 257, 600]), st.integers(0, 700))
    def test_search(self, rng, layout, count, k):
        query = random_bytes(rng, hdc.BYTES)
        rows = rows_around(rng, query, count)
        expected = oracle.hamming(query, rows)
        indices, distances = hdc.search(layout(query), layout(rows), k)
        assert indices.tolist() == np.argsort(expected, kind="stable")[:k].tolist()
        assert distances.tolist() == expected[indices].tolist()


def test_threads_keep_the_order_of_ties():
    rng = np.random.default_rng(0)
    query = random_bytes(rng, hdc.BYTES)
    rows = rows_around(rng, query, 50)[rng.integers(0, 50, 17_001)]
    assert np.array_equal(hdc.search(query, rows, 9000, threads=3), hdc.search(query, rows, 9000))


def test_symbols_and_the_tie_break_never_change():
    assert hdc.symbol("Łódź").tobytes() == hashlib.shake_128("Łódź".encode()).digest(1024)
    assert hdc.bundle([ZERO, ~ZERO]).tobytes() == hashlib.shake_128(b"\0tie-break").digest(1024)


@pytest.mark.parametrize(
    "wrong",
    [ZERO[1:], ZERO[:0], ZERO.astype(np.int8), ZERO.reshape(32, 32), ZERO.tobytes(), [0], None],
    ids=["short", "empty", "signed", "square", "bytes", "list", "none"],
)
@pytest.mark.parametrize(
    "call",
    [
        lambda wrong: hdc.bind(ZERO, wrong),
        lambda wrong: hdc.hamming(wrong, ZERO),
        lambda wrong: hdc.permute(wrong),
        lambda wrong: hdc.bundle(wrong),
        lambda wrong: hdc.bundle([ZERO, wrong]),
        lambda wrong: hdc.search(wrong, [ZERO], 1),
        lambda wrong: hdc.search(ZERO, wrong, 1),
    ],
)
def test_other_shapes_and_types_are_refused(call, wrong):
    with pytest.raises(agidb.InputError, match="uint8 array of shape"):
        call(wrong)


@pytest.mark.parametrize(
    "call",
    [
        lambda: hdc.bundle([]),
        lambda: hdc.permute(ZERO, 0.5),
        lambda: hdc.search(ZERO, [ZERO], -1),
        lambda: hdc.search(ZERO, [ZERO], 1, threads=0),
    ],
)
def test_senseless_counts_are_refused(call):
    with pytest.raises(agidb.InputError):
        call()


@pytest.mark.parametrize(("value", "says"), [("Scalar", "scalar"), ("mmx", "refused: .*AGIDB_K")])
def test_the_environment_forces_a_back_end(value, says):
    script = (
        "import agidb\n"
        "try: print(agidb.hdc.backend())\n"
        "except agidb.Error as error: print('refused:', error)"
    )
    environment = {**os.environ, "AGIDB_KERNEL": value}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert re.match(says, output)
