"""Finding model files, in a folder or on the hub, and holding them to their pinned hashes."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agidb.errors import EncoderError

FOLDER_VARIABLE = "AGIDB_MODELS"


@dataclass(frozen=True)
class Model:
    name: str
    repository: str
    revision: str
    hashes: Mapping[str, str]
    """The SHA-256 of each file, by its path in the repository."""


MINILM = Model(
    "minilm",
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    {
        "onnx/model_quantized.onnx": (
            "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
        ),
        "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
)

MODELS = {model.name: model for model in [MINILM]}


class ModelFiles:
    """The files of a model, which are on this machine once this exists."""

    def __init__(self, model: Model, folder: str | os.PathLike[str] | None = None) -> None:
        self.model = model
        folder = folder or os.environ.get(FOLDER_VARIABLE)
        self._paths = {
            file: _in_folder(model, file, Path(folder)) if folder else _from_hub(model, file)
            for file in model.hashes
        }

    def read(self, file: str) -> bytes:
        return _read_verified(self.model, file, self._paths[file])


def pull(model: Model, folder: Path | None) -> Path:
    """Download and verify a model, and copy it into `folder` if one is named."""
    for file in model.hashes:
        source = _from_hub(model, file)
        _read_verified(model, file, source)
        if folder:
            target = folder / model.name / file
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                Path(shutil.copyfile(source, f"{target}.part")).replace(target)
            except OSError as error:
                raise EncoderError(
                    f"cannot write {target}: {error.strerror}; name another folder"
                ) from error
    return folder / model.name if folder else _hub_snapshot(model)


def _read_verified(model: Model, file: str, path: Path) -> bytes:
    remedy = f"delete it and run `agidb models pull {model.name}`"
    try:
        content = path.read_bytes()
    except OSError as error:
        raise EncoderError(f"cannot read {path}: {error.strerror}; {remedy}") from error
    if hashlib.sha256(content).hexdigest() != model.hashes[file]:
        raise EncoderError(f"{path.resolve()} does not have the pinned hash; {remedy}")
    return content


def _in_folder(model: Model, file: str, folder: Path) -> Path:
    folder = folder.expanduser().absolute()
    for path in (folder / model.name / file, folder / file):
        if path.is_file():
            return path
    raise EncoderError(
        f"the model folder {folder} has no {model.name}/{file}; fill it with "
        f"`agidb models pull {model.name} --to FOLDER` on a machine with a network"
    )


def _hub_snapshot(model: Model) -> Path:
    """Where the hub client caches a model. Importing the client to ask takes longer than a recall."""
    cache_home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    hub_home = Path(os.environ.get("HF_HOME") or cache_home / "huggingface")
    cache = Path(os.environ.get("HF_HUB_CACHE") or hub_home / "hub").expanduser().absolute()
    return cache / f"models--{model.repository.replace('/', '--')}" / "snapshots" / model.revision


def _from_hub(model: Model, file: str) -> Path:
    if (cached := _hub_snapshot(model) / file).is_file():
        return cached
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model.repository, file, revision=model.revision))
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        raise EncoderError(
            f"the {model.name} model is not on this machine and could not be downloaded "
            f"({type(error).__name__}); run `agidb models pull {model.name}` with a network, "
            f"or name a model folder with model_dir= or {FOLDER_VARIABLE}, "
            'or create the store with encoder="lexical", which needs no model'
        ) from error
