"""Running an encoder over a file as it is decoded, and pooling its latents in time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._encode.media import pictures, sounds
from agidb._encode.media.containers import Track
from agidb._encode.media.sources import Source
from agidb.errors import EncoderError, Error
from agidb.types.media import Latents, MediaEncoder

Floats = NDArray[np.float32]


class Stretch(NamedTuple):
    start_s: float
    length_s: float
    latents: Latents
    weights: Floats
    """One for each row."""


class Pool(NamedTuple):
    """The rows that fall within one interval."""

    number: int
    total: Floats
    weight: float
    transcript: str
    """Of the stretch that its last row is from."""


def encoded(encoder: MediaEncoder, stimulus: Any) -> Latents:
    name, width = encoder.name, encoder.dimensions
    try:
        latents = encoder.encode(stimulus)
        vectors, transcript = np.array(latents.vectors, np.float32), latents.transcript
    except Error:
        raise
    except Exception as error:
        raise EncoderError(f"the encoder {name!r} failed: {error!r}") from error
    if vectors.shape[1:] != (width,) or not len(vectors) or not isinstance(transcript, str):
        raise EncoderError(
            f"the encoder {name!r} returned shape {vectors.shape}; it must return agidb.Latents "
            f"with one row or more of {width}, and a str as its transcript"
        )
    if not np.isfinite(vectors).all():
        raise EncoderError(f"the encoder {name!r} returned NaN or infinity")
    return Latents(vectors, transcript.strip())


def seen(
    source: Source, track: Track, encoder: MediaEncoder, seconds: float | None = None
) -> Iterator[Stretch]:
    for start_s, length_s, frames in pictures.stretches(source, track, encoder.intake, seconds):
        latents = encoded(encoder, frames)
        yield Stretch(start_s, length_s, latents, np.ones(len(latents.vectors), np.float32))


def heard(source: Source, encoder: MediaEncoder, seconds: float | None = None) -> Iterator[Stretch]:
    """Rows count by their loudness, so that pauses, and whatever fills them, hardly do."""
    longest_s = seconds or encoder.intake.seconds
    for start_s, samples in sounds.stretches(source, longest_s, at_pauses=not seconds):
        latents = encoded(encoder, samples)
        weights = sounds.loudness(samples, len(latents.vectors))
        yield Stretch(start_s, len(samples) / sounds.RATE, latents, weights)


def pools(stretches: Iterator[Stretch], interval_s: float) -> Iterator[Pool]:
    """In order, without the intervals that have no weight."""
    held: Pool | None = None
    for start_s, length_s, latents, weights in stretches:
        times = start_s + (np.arange(len(weights)) + 0.5) * length_s / len(weights)
        numbers = (times // interval_s).astype(int)
        for number in np.unique(numbers[weights > 0]).tolist():
            own = np.where(numbers == number, weights, 0)
            total, weight = np.einsum("n,nd->d", own, latents.vectors), float(own.sum())
            if held and held.number == number:
                total, weight = total + held.total, weight + held.weight
            elif held:
                yield held
            held = Pool(number, total, weight, latents.transcript)
    if held:
        yield held
