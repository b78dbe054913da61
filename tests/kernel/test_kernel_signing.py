"""Hashed word vectors and the projection, against NumPy."""

import bit_oracle as oracle
import numpy as np
import pytest
from bit_oracle import generators, random_bytes
from hypothesis import given
from hypothesis import strategies as st

from agidb._kernel.signing import Projection, weighted_votes

PREFIX_BITS, BITS, LANES = 1024, 1280, 32

widths = st.integers(1, 70) | st.just(384)


@given(generators, widths, st.integers(0, 33), st.floats(0, 200), st.floats(0, 30))
def test_votes_are_weighed_rounded_and_clipped(rng, width, others, lead, other):
    voters = random_bytes(rng, 1 + others, -(-width // 8))
    votes = 2.0 * np.unpackbits(voters, axis=1)[:, :width] - 1
    expected = np.rint(lead * votes[0] + other * votes[1:].sum(axis=0)).clip(-127, 127)
    found = weighted_votes(voters.tobytes(), width, lead, other)
    assert np.frombuffer(found, np.int8).tolist() == expected.tolist()


@given(generators, widths, st.integers(1, 3), st.integers(-40, 40))
def test_projection_keeps_the_signs_at_any_scale(each_backend, rng, width, count, exponent):
    matrix = rng.integers(-127, 128, (BITS, width), np.int8)
    vectors = rng.integers(-2047, 2048, (count, width))
    vectors[:, 0] = 2047  # so that quantising loses nothing
    scaled = (vectors * 2.0**exponent).astype(np.float32)
    projection = Projection(matrix.tobytes(), width)
    lanes = [oracle.project(matrix[PREFIX_BITS:], vector) for vector in vectors]
    assert np.array_equal(projection.lanes(scaled), lanes)
    prefix = oracle.project(matrix[:PREFIX_BITS], vectors[0])
    assert np.array_equal(projection.prefix(scaled[0]), prefix)


def test_the_widest_projection_does_not_overflow(each_backend):
    projection = Projection(bytes([127]) * (BITS * 8192), 8192)
    vectors = np.repeat(np.array([[1], [-1], [0]], np.float32), 8192, axis=1)
    assert projection.lanes(vectors).tolist() == [[255] * 32, [0] * 32, [0] * 32]


@given(generators, widths, st.integers(0, 3), st.integers(1, 50), st.integers(1, LANES))
def test_a_passage_is_signed_by_its_gist_and_its_content(rng, width, lead, length, used):
    projection = Projection(rng.bytes(BITS * width), width)
    vectors = rng.integers(-127, 128, (60, width)).astype(np.float32)  # whose sums are exact
    start = lead + int(rng.integers(5))
    own, content = vectors[start : start + length], rng.integers(length, size=used).tolist()
    prefix, detail = projection.sign(vectors, lead, start, start + length, content)
    assert prefix == projection.prefix(own.sum(axis=0) + vectors[:lead].sum(axis=0)).tobytes()
    assert detail == projection.lanes(own[content + content[-1:] * (LANES - used)]).tobytes()


@given(generators, widths, st.integers(1, 50), st.integers(1, LANES))
def test_a_cue_has_a_plain_gist_and_one_weighted_by_its_lanes(rng, width, length, used):
    projection = Projection(rng.bytes(BITS * width), width)
    vectors = rng.integers(-127, 128, (length, width)).astype(np.float32)  # whose sums are exact
    laned, weights = rng.integers(length, size=used), rng.integers(9, size=used).astype(np.float32)
    lanes, weighted, plain, lengths = projection.cue(vectors, laned.tolist(), weights.tolist())
    total, own = vectors.sum(axis=0), vectors[laned]
    assert np.array_equal(lanes, projection.lanes(own))
    assert np.array_equal(plain, projection.prefix(total))
    assert np.array_equal(weighted, projection.prefix(total + weights @ own))
    assert lengths == pytest.approx(np.linalg.norm(own, axis=1), rel=1e-5)


@given(generators, widths, st.integers(0, 140))
def test_bytes_are_signed_as_their_sum(each_backend, rng, width, count):
    projection = Projection(rng.bytes(BITS * width), width)
    vectors = rng.integers(-127, 128, (count, width), np.int8)
    total, given = vectors.sum(axis=0).astype(np.float32), [row.tobytes() for row in vectors]
    assert projection.sign_sum(given) == projection.prefix(total).tobytes()
    assert projection.sign_sum(given, as_lane=True) == projection.lanes(total[None]).tobytes()


PAIRS = Projection(bytes(2 * BITS), 2)
FOUR = np.zeros((4, 2), np.float32)


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: weighted_votes(b"", 8, 1, 1), "voters"),
        (lambda: weighted_votes(bytes(3), 9, 1, 1), "voters"),
        (lambda: Projection(bytes(BITS), 2), "fit"),
        (lambda: Projection(b"", 0), "fit"),
        (lambda: PAIRS.prefix(np.zeros(3, np.float32)), "fit"),
        (lambda: PAIRS.sign_sum([bytes(2), bytes(1)]), "fit"),
        (lambda: PAIRS.lanes(np.zeros((1, 3), np.float32)), "fit"),
        (lambda: PAIRS.sign(np.zeros((1, 3), np.float32), 0, 0, 1, [0]), "fit"),
        (lambda: PAIRS.cue(np.zeros((1, 3), np.float32), [0], [1.0]), "fit"),
        (lambda: PAIRS.cue(FOUR, [0] * 33, [1.0] * 33), "lanes"),
        (lambda: PAIRS.cue(FOUR, [0, 1], [1.0]), "each with a weight"),
        (lambda: PAIRS.cue(FOUR, [4], [1.0]), "within its cue"),
        (lambda: PAIRS.sign(FOUR, 0, 0, 5, [0]), "within the vectors"),
        (lambda: PAIRS.sign(FOUR, 5, 0, 4, [0]), "within the vectors"),
        (lambda: PAIRS.sign(FOUR, 0, 0, 4, []), "lanes"),
        (lambda: PAIRS.sign(FOUR, 0, 0, 4, [0] * 33), "lanes"),
        (lambda: PAIRS.sign(FOUR, 0, 1, 4, [3]), "within its passage"),
        (lambda: PAIRS.sign(FOUR, 0, 1, 4, [-1]), "within its passage"),
    ],
)
def test_shapes_and_bounds_are_checked(call, says):
    with pytest.raises(ValueError, match=says):
        call()
