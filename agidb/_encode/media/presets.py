"""Checks a caller's choice of media encoders, and builds one for each role."""

import os
from collections.abc import Callable, Mapping

from agidb._base.extras import import_extra
from agidb._encode.encoders import check_name_and_width
from agidb._encode.model_catalog import MODELS, PRESETS
from agidb._encode.model_files import ModelFiles
from agidb._encode.signer import Signer
from agidb.errors import EncoderError
from agidb.types.media import MediaEncoder, MediaEncoders, Role

DEFAULT = "light"
ENCODED = (Role.VIDEO, Role.AUDIO, Role.TEXT)


def require_extra() -> None:
    import_extra("av", "media", EncoderError)


def checked_choice(choice: object) -> str | MediaEncoders:
    require_extra()
    if isinstance(choice, str) and choice in PRESETS:
        return choice
    if not isinstance(choice, MediaEncoders):
        raise EncoderError(
            f"there are no media encoders {choice!r:.60}; use {', '.join(map(repr, PRESETS))} "
            "or an agidb.MediaEncoders"
        )
    for role in ENCODED:
        _check_encoder(getattr(choice, role), role)
    return choice


def fetched_choice(
    choice: object, folder: str | os.PathLike[str] | None
) -> str | MediaEncoders | None:
    """Check a choice for `agidb.open`, and fetch a named preset so that no later call has to."""
    checked = None if choice is None else checked_choice(choice)
    for name in PRESETS[checked].values() if isinstance(checked, str) else ():
        ModelFiles(MODELS[name], folder)
    return checked


def preset_of(pinned: Mapping[str, str]) -> str:
    """Return the preset that a store with these encoders has been using."""
    known = (name for name, own in PRESETS.items() if set(own.items()) & set(pinned.items()))
    return next(known, DEFAULT)


def built(
    names: Mapping[str, str],
    folder: str | os.PathLike[str] | None,
    plain_name: str,
    plain: Callable[[], Signer],
) -> MediaEncoders:
    """Build the encoders without loading any. `plain` serves for text where none is named."""
    require_extra()
    from agidb._encode.media import audio_encoders, text_encoders, video_encoders

    kinds = (
        video_encoders.Dinov2,
        audio_encoders.Whisper,
        video_encoders.Vjepa2,
        audio_encoders.W2vBert,
        text_encoders.SmolLM2,
    )
    by_name = {kind.model.name: kind for kind in kinds}
    made: dict[str, MediaEncoder] = {role: by_name[name](folder) for role, name in names.items()}
    made.setdefault(Role.TEXT, text_encoders.StoreText(plain_name, plain))
    return MediaEncoders(**made)


def fetch(encoder: MediaEncoder, *, download: bool = True) -> None:
    """Fetch an encoder's files, if it is built in."""
    from agidb._encode.media.loaders import Pinned

    if isinstance(encoder, Pinned):
        encoder.files(download=download)


def _check_encoder(encoder: object, role: str) -> None:
    from agidb._encode.media.loaders import Lazy

    if isinstance(encoder, Lazy):  # built in, and asking for its width would fetch it
        return
    if not isinstance(encoder, MediaEncoder):
        raise EncoderError(
            f"{type(encoder).__name__} is no {role} encoder; "
            "it needs name, dimensions, intake and encode(stimulus)"
        )
    reserved = [name for own in PRESETS.values() for name in own.values()]
    check_name_and_width(encoder.name, encoder.dimensions, reserved)
