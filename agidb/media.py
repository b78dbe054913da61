"""Signatures of images, sounds and clips, outside any store. It needs the `media` extra."""

import os
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agidb._base import arguments
from agidb._base.keywords import checked_member
from agidb._base.vectors import checked_hypervector
from agidb._encode import encoders as text_encoders
from agidb._encode.media import hypervectors, presets, sources
from agidb._encode.media.hypervectors import Bits
from agidb._encode.model_catalog import PRESETS
from agidb._encode.signer import Signer, new_projection
from agidb._kernel import algebra
from agidb.errors import InputError
from agidb.types.media import MediaEncoder, MediaEncoders, MediaInput, Perception, Role

__all__ = ["bind", "encoders", "follow", "llama", "perceive", "sign", "surprise", "unbind"]

_SHORTEST_INTERVAL_S, _LONGEST_INTERVAL_S = 0.1, 30


def encoders(
    preset: str = presets.DEFAULT, *, model_dir: str | os.PathLike[str] | None = None
) -> MediaEncoders:
    """Return a preset's encoders. Each fetches its files on first use.

    Args:
        preset: "light" or "full".
        model_dir: A folder of models to use instead of the hub. Default: `AGIDB_MODELS`.
    """

    def signer() -> Signer:
        encoder = text_encoders.load_encoder(text_encoders.DEFAULT, model_dir)
        return Signer(encoder, new_projection(encoder.dimensions))

    if not isinstance(chosen := presets.checked_choice(preset), str):
        return chosen
    return presets.built(PRESETS[chosen], model_dir, text_encoders.DEFAULT, signer)


def llama(folder: str | os.PathLike[str]) -> MediaEncoder:
    """Load a Llama-family model, such as Llama-3.2-3B, as a text encoder.

    Args:
        folder: The folder that holds the model.
    """
    presets.require_extra()
    from agidb._encode.media.text_encoders import LlamaFolder

    return LlamaFolder(folder)


def perceive(
    encoders: MediaEncoders,
    *,
    text: str | None = None,
    image: "MediaInput | None" = None,
    audio: "MediaInput | None" = None,
    video: "MediaInput | None" = None,
) -> Perception:
    """Return the latents and the signatures of one stimulus.

    Args:
        encoders: The encoders to use, as the function `encoders` returns them.
        text: A text, such as a caption.
        image: An image: a path, bytes, an open file or a `uint8` array.
        audio: A sound: a path, bytes or an open file.
        video: A clip: a path, bytes or an open file.
    """
    _require_encoders(encoders)
    from agidb._encode.media import pipeline

    given = sources.checked_sources(image, audio, video)
    if text is None and not given:
        raise InputError("there is nothing to perceive; pass text, image, audio or video")
    sensed = pipeline.encode_media(encoders, given, [pipeline.described(one) for one in given])
    if text is not None:
        words = arguments.checked_text("text", text, arguments.MAX_TEXT_BYTES)
        roles = {**sensed.roles, Role.TEXT.value: pipeline.encode_text(encoders.text, words)}
        sensed = pipeline.EncodedMedia(sensed.media, roles)
    return sensed.perception()


def follow(encoders: MediaEncoders, file: MediaInput, interval_s: float) -> Iterator[Perception]:
    """Yield a perception for each interval of a clip or a sound, as it is decoded.

    Args:
        encoders: The encoders to use, as the function `encoders` returns them.
        file: The clip or the sound: a path, bytes or an open file.
        interval_s: The length of an interval, from 0.1 to 30 seconds.
    """
    _require_encoders(encoders)
    from agidb._encode.media import containers, pipeline

    if not isinstance(interval_s, int | float) or not (
        _SHORTEST_INTERVAL_S <= interval_s <= _LONGEST_INTERVAL_S
    ):
        raise InputError(
            f"interval_s must be from {_SHORTEST_INTERVAL_S} to {_LONGEST_INTERVAL_S} seconds, "
            f"not {interval_s!r:.60}"
        )
    return pipeline.follow(encoders, containers.clip_or_sound(file), interval_s)


def sign(latents: ArrayLike) -> Bits:
    """Turn latents into hypervectors, by the signs of a fixed ±1 projection.

    Args:
        latents: One vector, or one in each row, of up to 8,192 numbers.
    """
    try:
        array = np.asarray(latents, np.float32)
    except (TypeError, ValueError):
        array = np.empty(0, np.float32)
    if array.ndim not in (1, 2) or not 0 < array.shape[-1] <= 8 * hypervectors.BYTES:
        raise InputError("latents must be a vector, or rows, of 1 to 8,192 numbers")
    if not np.isfinite(array).all():
        raise InputError("latents hold NaN or infinity; replace those")
    return hypervectors.signs(np.atleast_2d(array)).reshape(*array.shape[:-1], hypervectors.BYTES)


def bind(fillers: Mapping[str, Bits]) -> Bits:
    """Return the majority of some hypervectors, each bound to its role.

    Args:
        fillers: A hypervector for each role, by the role's name.
    """
    if not isinstance(fillers, Mapping) or not fillers:
        raise InputError("fillers must be a dict of one role or more, each with a hypervector")
    return hypervectors.bound(
        {
            checked_member("a role", role, Role): checked_hypervector(f"the {role}", filler)
            for role, filler in fillers.items()
        }
    )


def unbind(signature: Bits, role: Role | str) -> Bits:
    """Return a noisy copy of what was bound to the role, which `agidb.hdc.search` can clean up.

    Args:
        signature: A hypervector, as `bind` returns it.
        role: The role to read.
    """
    vector = hypervectors.role_vector(checked_member("role", role, Role))
    return algebra.bind(checked_hypervector("signature", signature), vector)


def surprise(signatures: Bits, window: int) -> NDArray[np.float64]:
    """Return each signature's distance from the bundle of those just before it.

    It is 1 at chance, and for the first signature.

    Args:
        signatures: Hypervectors in time order, one in each row.
        window: How many earlier signatures each is compared with.
    """
    rows = checked_hypervector("signatures", signatures, 2)
    size = arguments.checked_count("window", window, 1)
    return np.array(
        [hypervectors.surprise(row, rows[max(at - size, 0) : at]) for at, row in enumerate(rows)]
    )


def _require_encoders(given: object) -> None:
    if isinstance(presets.checked_choice(given), str):
        raise InputError(f"encoders must be built once and kept: agidb.media.encoders({given!r})")
