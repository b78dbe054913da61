"""Finding model files, in a folder or on the hub, and holding them to their hashes."""

import os
import shutil
from pathlib import Path

from agidb._encode import conversion
from agidb._encode.pinned import TOKENIZER, Model
from agidb.errors import EncoderError

FOLDER_VARIABLE = "AGIDB_MODELS"


class ModelFiles:
    """The files of a model, which are on this machine and ready to run once this exists."""

    def __init__(self, model: Model, folder: str | os.PathLike[str] | None = None) -> None:
        self.model = model
        named = folder or os.environ.get(FOLDER_VARIABLE)
        source = Path(named).expanduser().absolute() if named else None
        self._tokenizer = _fetch(model, TOKENIZER, source)
        self._graph = _graph(model, source)

    def verified_tokenizer(self) -> Path:
        return _verified(self.model, self._tokenizer, self.model.tokenizer_hash)

    def verified_graph(self) -> Path:
        return _verified_graph(self.model, self._graph)


def pull(model: Model, folder: Path | None) -> Path:
    """Download, convert and verify a model, and copy it into `folder` if one is named."""
    tokenizer = _verified(model, _from_hub(model, TOKENIZER), model.tokenizer_hash)
    graph = _verified_graph(model, _graph(model, None))
    if not folder:
        return graph.parent if model.needs_conversion else _hub_snapshot(model)
    target = folder / model.name
    _copy(tokenizer, target / TOKENIZER)
    _copy(graph, target / (graph.name if model.needs_conversion else model.weights))
    return target


def _graph(model: Model, folder: Path | None) -> Path:
    if not model.needs_conversion:
        return _fetch(model, model.weights, folder)
    places = _places(model, folder) if folder else [_cache_home() / "agidb" / model.name]
    for place in places:
        if graph := conversion.find_graph(model, place):
            return graph
    conversion.require_tools(model)  # before a large download
    weights = _verified(model, _fetch(model, model.weights, folder), model.weights_hash)
    return conversion.convert(model, weights, places[0])


def _verified_graph(model: Model, graph: Path) -> Path:
    expected = conversion.expected_checksum(graph) if model.needs_conversion else model.weights_hash
    return _verified(model, graph, expected)


def _verified(model: Model, path: Path, expected: str) -> Path:
    remedy = f"delete it and run `agidb models pull {model.name}`"
    try:
        found = conversion.checksum(path)
    except OSError as error:
        raise EncoderError(f"cannot read {path}: {error.strerror}; {remedy}") from error
    if found != expected:
        raise EncoderError(f"{path.resolve()} does not have the pinned hash; {remedy}")
    return path


def _copy(source: Path, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        Path(shutil.copyfile(source, f"{target}.{os.getpid()}.part")).replace(target)
    except OSError as error:
        raise EncoderError(
            f"cannot write {target}: {error.strerror}; name another folder"
        ) from error


def _fetch(model: Model, file: str, folder: Path | None) -> Path:
    return _in_folder(model, file, folder) if folder else _from_hub(model, file)


def _places(model: Model, folder: Path) -> list[Path]:
    """A model folder may hold several models by name, or be one model's own."""
    return [folder / model.name, folder]


def _in_folder(model: Model, file: str, folder: Path) -> Path:
    for place in _places(model, folder):
        if (place / file).is_file():
            return place / file
    raise EncoderError(
        f"the model folder {folder} has no {model.name}/{file}; fill it with "
        f"`agidb models pull {model.name} --to FOLDER` on a machine with a network"
    )


def _cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().absolute()


def _hub_snapshot(model: Model) -> Path:
    """Where the hub client caches a model. Importing it to ask takes longer than a recall."""
    hub_home = Path(os.environ.get("HF_HOME") or _cache_home() / "huggingface")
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
            f"or {model.alternative}"
        ) from error
