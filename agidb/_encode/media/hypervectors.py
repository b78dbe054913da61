"""Turns latents into binary signatures, binds them to their roles, and compares them."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._kernel import algebra, hadamard, symbols

Bits = NDArray[np.uint8]
Floats = NDArray[np.float32]

BYTES = 1024
FITS = Path(__file__).with_name("fits")

_FLIPS = symbols.symbol("\0projection")
_CHANCE_DISTANCE = 4 * BYTES


class Fit(NamedTuple):
    """What `tools.media.fit` found for an encoder.

    Pooled latents share a few directions (a voice, a hiss, a background) that would make all
    stimuli look alike. The centre is taken off, and those directions are shrunk.
    """

    centre: Floats | None = None
    directions: Floats | None = None
    """Orthogonal rows, whose squared lengths are the shares to take off."""
    even_odds: float = 0.5
    """The similarity at which a match is as likely right as wrong."""
    spread: float = 0.05
    """The rise in similarity that multiplies those odds by e."""

    def standardised(self, latents: Floats) -> Floats:
        if self.centre is None or self.directions is None:
            return latents
        centred = latents - self.centre
        along = np.einsum("nd,kd->nk", centred, self.directions)  # BLAS would start threads
        shrunk: Floats = centred - np.einsum("nk,kd->nd", along, self.directions)
        return shrunk


@functools.cache
def fit_of(encoder: str) -> Fit:
    """Return an encoder's fit. One that has none gets a fit that changes nothing."""
    if not (file := {path.stem: path for path in FITS.glob("*.npz")}.get(encoder)):
        return Fit()
    with np.load(file) as stored:
        arrays = (stored[name].astype(np.float32) for name in ("centre", "directions"))
        return Fit(next(arrays), next(arrays), float(stored["even_odds"]), float(stored["spread"]))


def signs(latents: Floats) -> Bits:
    return hadamard.signs(np.ascontiguousarray(latents, np.float32), _FLIPS)


@functools.cache
def role_vector(role: str) -> Bits:
    return symbols.symbol(f"\0role {role}")


def bound(fillers: Mapping[str, Bits]) -> Bits:
    """Bind each filler to its role, and take the majority; XOR would forget which had which."""
    pairs = [algebra.bind(role_vector(role), filler) for role, filler in fillers.items()]
    return symbols.bundle(np.stack(pairs))


def similarities(signature: Bits, others: Bits) -> NDArray[np.float64]:
    """Return the similarity to each of `others`: 0 at chance, and 1 for the same bits."""
    found: NDArray[np.float64] = 1 - algebra.distances(signature, others) / _CHANCE_DISTANCE
    return found


def surprise(signature: Bits, recent: Bits) -> float:
    """Return the distance from the bundle of `recent`: 0 for the same bits, and 1 at chance."""
    if not len(recent):
        return 1.0
    return min(1 - float(similarities(signature, symbols.bundle(recent)[np.newaxis])[0]), 1.0)


def rows_of(signatures: bytes) -> Bits:
    return np.frombuffer(signatures, np.uint8).reshape(-1, BYTES)
