"""Runs the encoders over media files, pools their latents in time, and signs them for each role.

Latents are averaged over the whole file, and over each 3 s of picture or 6 s of sound. A built-in
encoder's are then centred and partly whitened, by constants that `tools.media.fit` found on sample
photographs and synthesised speech. A fixed ±1 matrix projects the result to 8,192 signs.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from heapq import merge
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from agidb._encode.media import containers, decoders
from agidb._encode.media.containers import Track
from agidb._encode.media.hypervectors import Bits, Floats, bound, fit_of, signs
from agidb._encode.media.sources import MediaSource
from agidb._kernel import symbols
from agidb.errors import EncoderError, Error
from agidb.types.media import (
    Latents,
    Media,
    MediaEncoder,
    MediaEncoders,
    MediaKind,
    Perception,
    Role,
)

MEDIA_ROLES = (Role.VIDEO, Role.AUDIO)

_PART_S = 3.0  # a still is matched with a part of a clip, and an excerpt with two of a sound
_CONTEXT_S = 5.0  # that is heard at once while following a file
_NOTHING = symbols.symbol("\0nothing")


class Segment(NamedTuple):
    start_s: float
    length_s: float
    latents: Latents
    weights: Floats
    """One for each row."""


class PooledRows(NamedTuple):
    """The rows that fall within one interval."""

    number: int
    total: Floats
    weight: float
    transcript: str
    """The transcript of the segment that its last row is from."""


class RoleSignatures(NamedTuple):
    encoder: str
    latent: Floats
    signatures: Bits
    """The signature of the whole, and then one for each part."""


@dataclass(frozen=True, slots=True)
class EncodedMedia:
    media: tuple[Media, ...]
    roles: Mapping[str, RoleSignatures]

    def perception(self) -> Perception:
        transcript = " ".join(one.transcript for one in self.media if one.transcript)
        return _perception(self.roles, transcript)


def described(source: MediaSource) -> Media:
    """Describe a file as far as that needs no decoding."""
    return Media(source.kind, source.path, *source.identity())


def encode_media(
    encoders: MediaEncoders,
    sources: Sequence[MediaSource],
    media: Sequence[Media],
    roles: Collection[str] = MEDIA_ROLES,
) -> EncodedMedia:
    """Encode and sign files. The length of every file is checked before any model runs."""
    contents = [
        None if one.kind is MediaKind.IMAGE else containers.surveyed(one) for one in sources
    ]
    found: dict[str, list[list[PooledRows]]] = defaultdict(list)
    finished = []
    for source, medium, held in zip(sources, media, contents, strict=True):
        if held is None:
            if Role.VIDEO in roles:
                frame = decoders.still(source, encoders.video.intake)[np.newaxis]
                found[Role.VIDEO].append([_whole(encoders.video, frame)])
            finished.append(medium)
            continue
        video_pools, audio_pools, transcript = _encode_tracks(encoders, source, held, roles)
        for role, pools in zip(MEDIA_ROLES, (video_pools, audio_pools), strict=True):
            found[role] += [pools] * bool(pools)
        duration_s = round(held.duration_s, 3)
        finished.append(
            replace(
                medium, duration_s=duration_s, silent=not audio_pools, transcript=transcript or None
            )
        )
    signed = {
        str(role): _signed(getattr(encoders, role), found[role], paired=role is Role.AUDIO)
        for role in MEDIA_ROLES
        if found[role]
    }
    return EncodedMedia(tuple(finished), signed)


def encode_text(encoder: MediaEncoder, text: str) -> RoleSignatures:
    return _signed(encoder, [[_whole(encoder, text)]], paired=False)


def follow(encoders: MediaEncoders, source: MediaSource, interval_s: float) -> Iterator[Perception]:
    """Yield a perception for each interval, from the start of the picture or else the sound."""
    held = containers.surveyed(source)
    streams = []
    if held.picture:
        seen = _encode_video(source, held.picture, encoders.video, interval_s)
        streams.append((one.number, Role.VIDEO, one) for one in _pools(seen, interval_s))
    if held.sound:
        at_once_s = min(
            interval_s * math.ceil(_CONTEXT_S / interval_s), encoders.audio.intake.seconds
        )
        late_s = held.sound.start_s - (held.picture or held.sound).start_s
        heard = (
            one._replace(start_s=one.start_s + late_s)
            for one in _encode_audio(source, encoders.audio, at_once_s)
        )
        streams.append((one.number, Role.AUDIO, one) for one in _pools(heard, interval_s))
    count, done = max(math.floor(held.duration_s / interval_s + 0.5), 1), 0
    for number, group in groupby(merge(*streams), lambda item: item[0]):
        if 0 <= number < count:
            yield from (_perception({}, "") for _ in range(done, number))
            pools = {str(role): pool for _, role, pool in group}
            signed = {r: _signed(getattr(encoders, r), [[p]], False) for r, p in pools.items()}
            yield _perception(signed, "".join(pool.transcript for pool in pools.values()))
            done = number + 1
    yield from (_perception({}, "") for _ in range(done, count))


def _encode_tracks(
    encoders: MediaEncoders, source: MediaSource, held: containers.Contents, roles: Collection[str]
) -> tuple[list[PooledRows], list[PooledRows], str]:
    """Encode picture and sound side by side, since neither keeps every core busy."""
    said: list[str] = []

    def noted(segment: Segment) -> Segment:
        said.append(segment.latents.transcript)
        return segment

    def listen() -> list[PooledRows]:
        return list(_pools(map(noted, _encode_audio(source, encoders.audio)), _PART_S))

    with ThreadPoolExecutor(1) as pool:
        audio_pools = pool.submit(listen if held.sound and Role.AUDIO in roles else list)
        video_pools = []
        if held.picture and Role.VIDEO in roles:
            video_pools = list(_pools(_encode_video(source, held.picture, encoders.video), _PART_S))
        return video_pools, audio_pools.result(), " ".join(filter(None, said))


def _whole(encoder: MediaEncoder, stimulus: object) -> PooledRows:
    return PooledRows(0, _checked_latents(encoder, stimulus).vectors.mean(axis=0), 1.0, "")


def _signed(encoder: MediaEncoder, files: list[list[PooledRows]], paired: bool) -> RoleSignatures:
    parts: list[Sequence[PooledRows]] = [[pool for pools in files for pool in pools]]
    for pools in files:
        parts += [pools] * (len(files) > 1)
        if len(pools) > 1 + paired:
            parts += pairwise(pools) if paired else zip(pools)
    latents = np.stack(
        [
            np.sum([pool.total for pool in part], axis=0) / sum(pool.weight for pool in part)
            for part in parts
        ]
    )
    return RoleSignatures(
        encoder.name, latents[0], signs(fit_of(encoder.name).standardised(latents))
    )


def _perception(roles: Mapping[str, RoleSignatures], transcript: str) -> Perception:
    signatures = {role: one.signatures[0] for role, one in roles.items()}
    sensed = {role: one for role, one in signatures.items() if role in MEDIA_ROLES} or signatures
    latents = {role: one.latent for role, one in roles.items()}
    return Perception(latents, signatures, bound(sensed) if sensed else _NOTHING.copy(), transcript)


def _checked_latents(encoder: MediaEncoder, stimulus: Any) -> Latents:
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


def _encode_video(
    source: MediaSource, track: Track, encoder: MediaEncoder, seconds: float | None = None
) -> Iterator[Segment]:
    for start_s, length_s, frames in decoders.video_segments(
        source, track, encoder.intake, seconds
    ):
        latents = _checked_latents(encoder, frames)
        yield Segment(start_s, length_s, latents, np.ones(len(latents.vectors), np.float32))


def _encode_audio(
    source: MediaSource, encoder: MediaEncoder, seconds: float | None = None
) -> Iterator[Segment]:
    """Encode a sound track. Rows count by loudness, so that pauses and their noise hardly do."""
    longest_s = seconds or encoder.intake.seconds
    for start_s, samples in decoders.audio_segments(source, longest_s, at_pauses=not seconds):
        latents = _checked_latents(encoder, samples)
        weights = decoders.loudness(samples, len(latents.vectors))
        yield Segment(start_s, len(samples) / decoders.RATE, latents, weights)


def _pools(segments: Iterator[Segment], interval_s: float) -> Iterator[PooledRows]:
    """Yield the summed rows of each interval in order, skipping those that have no weight."""
    held: PooledRows | None = None
    for start_s, length_s, latents, weights in segments:
        times = start_s + (np.arange(len(weights)) + 0.5) * length_s / len(weights)
        numbers = (times // interval_s).astype(int)
        for number in np.unique(numbers[weights > 0]).tolist():
            own = np.where(numbers == number, weights, 0)
            total, weight = np.einsum("n,nd->d", own, latents.vectors), float(own.sum())
            if held and held.number == number:
                total, weight = total + held.total, weight + held.weight
            elif held:
                yield held
            held = PooledRows(number, total, weight, latents.transcript)
    if held:
        yield held
