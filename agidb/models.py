"""Fetching models ahead of time, for machines that will have no network."""

import os
from pathlib import Path

from agidb._encode import model_files
from agidb.errors import EncoderError

__all__ = ["NAMES", "pull"]

NAMES = tuple(model_files.MODELS)


def pull(name: str = "minilm", *, to: str | os.PathLike[str] | None = None) -> Path:
    """Download and verify a model, and return where it is.

    With `to`, the model is also copied into that folder, which `model_dir=` or `AGIDB_MODELS`
    can name on another machine.
    """
    if name not in NAMES:
        raise EncoderError(f"there is no model {name!r} to pull; choose from: {', '.join(NAMES)}")
    return model_files.pull(model_files.MODELS[name], Path(to).expanduser() if to else None)
