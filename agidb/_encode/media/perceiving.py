"""From a caller's files to what is kept of them, and to a signature for each role."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from heapq import merge
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from agidb._encode.media import containers, pictures, pooling
from agidb._encode.media.pooling import Floats, Pool, Stretch
from agidb._encode.media.signing import Bits, bound, fit_of, signs
from agidb._encode.media.sources import Source
from agidb._kernel import symbols
from agidb.types.media import Media, MediaEncoder, MediaEncoders, MediaKind, Perception, Role

SENSES = (Role.VIDEO, Role.AUDIO)

_PART_S = 3.0  # a still is matched with a part of a clip, and an excerpt with two of a sound
_CONTEXT_S = 5.0  # that is heard at once while following a file
_NOTHING = symbols.symbol("\0nothing")


class Signed(NamedTuple):
    encoder: str
    latent: Floats
    signatures: Bits
    """Of the whole, and then of each part."""


@dataclass(frozen=True, slots=True)
class Sensed:
    media: tuple[Media, ...]
    roles: Mapping[str, Signed]

    def perception(self) -> Perception:
        transcript = " ".join(one.transcript for one in self.media if one.transcript)
        return _perception(self.roles, transcript)


def described(source: Source) -> Media:
    """As far as that needs no decoding."""
    return Media(source.kind, source.path, *source.identity())


def sense(
    encoders: MediaEncoders,
    sources: Sequence[Source],
    media: Sequence[Media],
    roles: Collection[str] = SENSES,
) -> Sensed:
    """The length of every file is checked before any model runs."""
    contents = [
        None if one.kind is MediaKind.IMAGE else containers.surveyed(one) for one in sources
    ]
    found: dict[str, list[list[Pool]]] = defaultdict(list)
    finished = []
    for source, medium, held in zip(sources, media, contents, strict=True):
        if held is None:
            if Role.VIDEO in roles:
                frame = pictures.still(source, encoders.video.intake)[np.newaxis]
                found[Role.VIDEO].append([_whole(encoders.video, frame)])
            finished.append(medium)
            continue
        sights, sounds, transcript = _played(encoders, source, held, roles)
        for role, pools in zip(SENSES, (sights, sounds), strict=True):
            found[role] += [pools] * bool(pools)
        duration_s = round(held.duration_s, 3)
        finished.append(
            replace(medium, duration_s=duration_s, silent=not sounds, transcript=transcript or None)
        )
    signed = {
        str(role): _signed(getattr(encoders, role), found[role], paired=role is Role.AUDIO)
        for role in SENSES
        if found[role]
    }
    return Sensed(tuple(finished), signed)


def read(encoder: MediaEncoder, text: str) -> Signed:
    return _signed(encoder, [[_whole(encoder, text)]], paired=False)


def follow(encoders: MediaEncoders, source: Source, interval_s: float) -> Iterator[Perception]:
    """Intervals count from the start of the picture, or else of the sound."""
    held = containers.surveyed(source)
    streams = []
    if held.picture:
        seen = pooling.seen(source, held.picture, encoders.video, interval_s)
        streams.append((one.number, Role.VIDEO, one) for one in pooling.pools(seen, interval_s))
    if held.sound:
        at_once_s = min(
            interval_s * math.ceil(_CONTEXT_S / interval_s), encoders.audio.intake.seconds
        )
        late_s = held.sound.start_s - (held.picture or held.sound).start_s
        heard = (
            one._replace(start_s=one.start_s + late_s)
            for one in pooling.heard(source, encoders.audio, at_once_s)
        )
        streams.append((one.number, Role.AUDIO, one) for one in pooling.pools(heard, interval_s))
    count, done = max(math.floor(held.duration_s / interval_s + 0.5), 1), 0
    for number, group in groupby(merge(*streams), lambda item: item[0]):
        if 0 <= number < count:
            yield from (_perception({}, "") for _ in range(done, number))
            pools = {str(role): pool for _, role, pool in group}
            signed = {r: _signed(getattr(encoders, r), [[p]], False) for r, p in pools.items()}
            yield _perception(signed, "".join(pool.transcript for pool in pools.values()))
            done = number + 1
    yield from (_perception({}, "") for _ in range(done, count))


def _played(
    encoders: MediaEncoders, source: Source, held: containers.Contents, roles: Collection[str]
) -> tuple[list[Pool], list[Pool], str]:
    """The two senses run side by side, since neither keeps every core busy."""
    said: list[str] = []

    def noted(stretch: Stretch) -> Stretch:
        said.append(stretch.latents.transcript)
        return stretch

    def listen() -> list[Pool]:
        return list(pooling.pools(map(noted, pooling.heard(source, encoders.audio)), _PART_S))

    with ThreadPoolExecutor(1) as pool:
        sounds = pool.submit(listen if held.sound and Role.AUDIO in roles else list)
        sights = []
        if held.picture and Role.VIDEO in roles:
            sights = list(
                pooling.pools(pooling.seen(source, held.picture, encoders.video), _PART_S)
            )
        return sights, sounds.result(), " ".join(filter(None, said))


def _whole(encoder: MediaEncoder, stimulus: object) -> Pool:
    return Pool(0, pooling.encoded(encoder, stimulus).vectors.mean(axis=0), 1.0, "")


def _signed(encoder: MediaEncoder, files: list[list[Pool]], paired: bool) -> Signed:
    parts: list[Sequence[Pool]] = [[pool for pools in files for pool in pools]]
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
    return Signed(encoder.name, latents[0], signs(fit_of(encoder.name).standardised(latents)))


def _perception(roles: Mapping[str, Signed], transcript: str) -> Perception:
    signatures = {role: one.signatures[0] for role, one in roles.items()}
    sensed = {role: one for role, one in signatures.items() if role in SENSES} or signatures
    latents = {role: one.latent for role, one in roles.items()}
    return Perception(latents, signatures, bound(sensed) if sensed else _NOTHING.copy(), transcript)
