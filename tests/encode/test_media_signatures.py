"""The projection and the binding of roles, against plain arithmetic."""

import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import hadamard

import agidb
from agidb import Role, hdc, media

seeds = st.integers(0, 2**32)


@given(st.sampled_from([1, 5, 384, 576, 1024]), seeds)
def test_the_projection_is_the_signs_of_a_matrix_of_ones_and_minus_ones(width, seed):
    vector = np.random.default_rng(seed).normal(size=width)
    block = 1 << (width - 1).bit_length()
    flips = 1 - 2.0 * np.unpackbits(hdc.symbol("\0projection")).reshape(-1, block)[:, :width]
    sums = ((flips * vector) @ hadamard(block)[:width]).ravel()
    clear = np.abs(sums) > 0.01  # the kernel rounds the vector
    assert np.array_equal(np.unpackbits(media.sign(vector))[clear], sums[clear] > 0)


def test_the_projection_never_changes():
    signature = media.sign(np.arange(384) % 7 - 3.25)
    assert hashlib.sha256(signature.tobytes()).hexdigest()[:16] == "f58796f6e027269a"


@given(st.sampled_from([384, 1024, 3072]), st.floats(0, np.pi), seeds)
def test_distance_follows_the_angle(width, angle, seed):
    plane, _ = np.linalg.qr(np.random.default_rng(seed).normal(size=(width, 2)))
    a, b = media.sign([plane[:, 0], plane @ [np.cos(angle), np.sin(angle)]])
    assert hdc.hamming(a, b) / 8192 == pytest.approx(angle / np.pi, abs=0.025)


@given(st.sets(st.sampled_from(list(Role)), min_size=1), seeds)
def test_every_bound_role_is_cleaned_up_among_strangers(roles, seed):
    memory = np.random.default_rng(seed).integers(0, 256, (500, 1024), np.uint8)
    signature = media.bind({role: memory[at] for at, role in enumerate(sorted(roles))})
    for at, role in enumerate(sorted(roles)):
        assert hdc.search(media.unbind(signature, role), memory, 1)[0][0] == at


@given(st.sampled_from([1, 3, 5]), seeds)
def test_surprise_is_the_distance_from_the_majority_of_those_before(window, seed):
    rng = np.random.default_rng(seed)
    bits = rng.integers(0, 2, 8192) ^ (rng.random((9, 8192)) < 0.1)
    found = media.surprise(np.packbits(bits, axis=1), window)
    majorities = [bits[at - window : at].mean(axis=0) > 0.5 for at in range(window, 9)]
    assert found[0] == 1
    assert found[window:] == pytest.approx(2 * (bits[window:] != majorities).mean(axis=1))


@pytest.mark.parametrize("latents", [[], [np.nan], "text", np.zeros(9000), np.zeros((2, 2, 2))])
def test_what_cannot_be_signed_is_refused(latents):
    with pytest.raises(agidb.InputError):
        media.sign(latents)
