"""The built-in models: using an encoder on its own, and fetching files ahead of time."""

import os
from pathlib import Path

from agidb._base.warn import warn
from agidb._encode import encoders, model_files
from agidb._encode.model_catalog import JUDGE, MODELS, PRESETS
from agidb.errors import EncoderError, UpkeepWarning
from agidb.types.encoder import Encoder

__all__ = ["NAMES", "encoder", "pull"]

NAMES = (*MODELS, *PRESETS)
"""The models and media presets that `pull` takes."""


def encoder(name: str, *, model_dir: str | os.PathLike[str] | None = None) -> Encoder:
    """Return a built-in encoder, to call or to wrap. Its files are fetched now, if need be.

    Args:
        name: The encoder's name, such as "minilm".
        model_dir: A folder of models to use instead of the hub. Default: `AGIDB_MODELS`.
    """
    return encoders.load_encoder(name, model_dir)


def pull(name: str = "minilm", *, to: str | os.PathLike[str] | None = None) -> Path:
    """Download and verify a model, convert it if it needs that, and return where it is.

    Args:
        name: One of `NAMES`. A text encoder brings the judge with it, and a media preset stands for
            all of its models.
        to: A folder to copy the model into as well, which `model_dir` or `AGIDB_MODELS` can name on
            a machine with no network.
    """
    if name not in NAMES:
        raise EncoderError(f"there is no model {name!r} to pull; choose from: {', '.join(NAMES)}")
    folder = Path(to).expanduser() if to else None
    names = PRESETS[name].values() if name in PRESETS else [name]
    pulled = [model_files.pull(MODELS[one], folder) for one in names]
    if name in encoders.WITH_MODELS:
        try:
            model_files.pull(JUDGE, folder)
        except EncoderError as error:
            warn(f"{name} is ready, but {error}", UpkeepWarning)
    return Path(os.path.commonpath(pulled))
