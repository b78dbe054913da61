"""Turns passages into binary signatures, through any encoder."""

import functools
import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._base.memo import Memo
from agidb._encode.lexical import LexicalEncoder, vectors_by_word
from agidb._encode.passages import LANES, Passage
from agidb._encode.words import words_of
from agidb._kernel.signing import Projection
from agidb.errors import EncoderError, Error
from agidb.types.encoder import Encoder

PREFIX_BITS, LANE_BITS = 1024, 256
_WINDOW_WORDS = 128  # about what sentence encoders are trained on
_MAX_SPEAKER_WORDS = 8


class Signatures(NamedTuple):
    """The signatures of some passages, with one row for each."""

    prefixes: NDArray[np.uint8]
    details: NDArray[np.uint8]


def new_projection(dimensions: int) -> bytes:
    """Return the prefix's matrix and then the lanes', as int8 blocks of orthogonal rows.

    A store keeps its own copy, because rounding may differ between versions and machines.
    """
    blocks = []
    for name, bits in (("prefix", PREFIX_BITS), ("lane", LANE_BITS)):
        for first in range(0, bits, dimensions):
            rows = min(dimensions, bits - first)
            block = _orthogonal_rows(f"{name} {first}", rows, dimensions)
            blocks.append(np.rint(block * (127 / np.abs(block).max())).astype(np.int8))
    return np.concatenate(blocks).tobytes()


def _orthogonal_rows(seed: str, rows: int, dimensions: int) -> NDArray[np.float64]:
    """Return orthogonal rows, made by random signs and a Hartley transform, three times over.

    QR would do as well, but its BLAS threads can spin for seconds on a busy machine.
    """
    noise = np.frombuffer(hashlib.shake_128(seed.encode()).digest(3 * dimensions), np.uint8)
    block = np.eye(rows, dimensions)
    for signs in np.where(noise & 1, 1.0, -1.0).reshape(3, dimensions):
        spectrum = np.fft.fft(block * signs, norm="ortho")
        block = spectrum.real - spectrum.imag
    return block


class Signer:
    is_quick = False
    """Whether its signatures only stand in until they are refined."""

    def __init__(self, encoder: Encoder, projection: bytes) -> None:
        self.encoder, self.matrix = encoder, projection
        self._stand_in = LexicalEncoder(encoder.dimensions)
        self.projection = Projection(projection, encoder.dimensions)
        # An episode is read again for its marks and updates, just after it is signed.
        self._read = functools.lru_cache(maxsize=64)(self.vectors)
        self._hashed = _HashedSigner(self.projection, encoder.dimensions)

    def sign(self, passages: Sequence[Passage], speaker: str | None) -> Signatures:
        """Sign the passages. The encoder sees `speaker: text`, but the speaker takes no lane."""
        lead = lead_of(speaker)
        if type(self.encoder) is LexicalEncoder:
            signed = [self._hashed.sign(lead, passage) for passage in passages]
        else:
            signed = [one for window in _windows(passages) for one in self._in_window(lead, window)]
        prefixes, details = zip(*signed, strict=True)
        return Signatures(_stacked(prefixes), _stacked(details))

    def _in_window(
        self, lead: tuple[str, ...], window: Sequence[Passage]
    ) -> Iterator[tuple[bytes, bytes]]:
        vectors, stop = self._read(_words(lead, window)), len(lead)
        for passage in window:
            start, stop = stop, stop + len(passage.words)
            yield self.projection.sign(vectors, len(lead), start, stop, passage.content)

    def in_context(self, passages: Sequence[Passage], speaker: str | None) -> NDArray[np.float32]:
        """Return the vector of each word of the passages, as `sign` sees it."""
        lead = lead_of(speaker)
        return np.vstack([self._read(_words(lead, one))[len(lead) :] for one in _windows(passages)])

    def vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Return the encoder's vectors, with hashed ones standing in for words that it lacks."""
        if isinstance(self.encoder, LexicalEncoder):
            return self.encoder.encode(words)
        vectors = self._checked_vectors(words)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        if not np.isfinite(lengths).all():
            raise EncoderError(f"the encoder {self.encoder.name!r} returned NaN or infinity")
        if not lengths.all():
            missing = np.flatnonzero(lengths == 0)
            hashed = self._stand_in.encode([words[at] for at in missing.tolist()])
            typical = lengths.sum() / (len(words) - len(missing)) if lengths.any() else 1.0
            vectors[missing] = hashed * (typical / np.linalg.norm(hashed, axis=1).max())
        return vectors

    def _checked_vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        name, expected = self.encoder.name, (len(words), self.encoder.dimensions)
        try:
            vectors = np.array(self.encoder.encode(words), np.float32, order="C")
        except Error:
            raise
        except Exception as error:
            raise EncoderError(f"the encoder {name!r} failed: {error!r}") from error
        if vectors.shape != expected:
            raise EncoderError(
                f"the encoder {name!r} returned shape {vectors.shape}; "
                f"it must return one row a word, {expected}"
            )
        return vectors


class _HashedSigner:
    """Signs with the lexical encoder, whose words have no context and so always the same lane."""

    def __init__(self, projection: Projection, dimensions: int) -> None:
        vectors = vectors_by_word(dimensions)
        self._projection, self._vectors = projection, vectors
        self._lanes = Memo(lambda word: projection.sign_sum([vectors[word]], as_lane=True), 1 << 16)

    def sign(self, lead: tuple[str, ...], passage: Passage) -> tuple[bytes, bytes]:
        words = [word.text for word in passage.words]
        prefix = self._projection.sign_sum(map(self._vectors.__getitem__, (*lead, *words)))
        lanes = [self._lanes[words[at]] for at in passage.content]
        return prefix, b"".join(lanes) + lanes[-1] * (LANES - len(lanes))


@functools.lru_cache(maxsize=64)
def lead_of(speaker: str | None) -> tuple[str, ...]:
    named = [word.text for word in words_of(speaker or "")][:_MAX_SPEAKER_WORDS]
    return (*named, ":") if named else ()


def _words(lead: tuple[str, ...], window: Sequence[Passage]) -> tuple[str, ...]:
    return (*lead, *[word.text for passage in window for word in passage.words])


def _stacked(rows: Sequence[bytes]) -> NDArray[np.uint8]:
    return np.ndarray((len(rows), len(rows[0])), np.uint8, b"".join(rows))


def _windows(passages: Sequence[Passage]) -> Iterator[Sequence[Passage]]:
    start = size = 0
    for at, passage in enumerate(passages):
        if size and size + len(passage.words) > _WINDOW_WORDS:
            yield passages[start:at]
            start, size = at, 0
        size += len(passage.words)
    yield passages[start:]
