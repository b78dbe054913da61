"""Finds model files, in a folder or on the hub, and checks their hashes."""

import os
import shutil
from pathlib import Path

from agidb._base.atomic_write import replacing
from agidb._encode import conversion, hub
from agidb._encode.model_catalog import SAFETENSORS, Model
from agidb.errors import EncoderError

FOLDER_VARIABLE = "AGIDB_MODELS"


class ModelFiles:
    """The files of a model, which are on this machine and ready to run once this exists."""

    def __init__(
        self,
        model: Model,
        folder: str | os.PathLike[str] | None = None,
        *,
        download: bool = True,
        variable: bool = True,
    ) -> None:
        """Find the files in `folder`, or in the one that the environment names, or on the hub."""
        self.model, self._download = model, download
        named = folder or (variable and os.environ.get(FOLDER_VARIABLE))
        self._folder = Path(named).expanduser().absolute() if named else None
        plain = [file for file in model.hashes if not (model.converted_as and file == SAFETENSORS)]
        self._paths = {file: self._fetch(file) for file in plain}
        self._converted = self._converted_graph() if model.converted_as else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ModelFiles) and self._files() == other._files()

    def __hash__(self) -> int:
        return hash(self._files())

    def _files(self) -> tuple[Path | None, ...]:
        return (self._converted, *self._paths.values())

    def verified(self, file: str) -> Path:
        return _verified(self.model, self._paths[file], self.model.hashes[file])

    def of_size(self, file: str, size: int) -> Path:
        """Return a file that is only read for its numbers. It is hashed if its size is wrong."""
        path = self._paths[file]
        return path if path.is_file() and path.stat().st_size == size else self.verified(file)

    def verified_graph(self) -> Path:
        """Return the path of the model's only ONNX graph, after checking its hash."""
        if self._converted:
            expected = conversion.expected_checksum(self._converted)
            return _verified(self.model, self._converted, expected)
        return self.verified(next(file for file in self._paths if file.endswith(".onnx")))

    def all_verified(self) -> dict[str, Path]:
        """Check every file's hash, and return the files by their paths in a model folder."""
        converted = {self._converted.name: self.verified_graph()} if self._converted else {}
        return {file: self.verified(file) for file in self._paths} | converted

    def _converted_graph(self) -> Path:
        model = self.model
        places = _places(model, self._folder) if self._folder else [_converted_home(model)]
        for place in places:
            if graph := conversion.find_graph(model, place):
                return graph
        weights = _verified(model, self._fetch(SAFETENSORS), model.hashes[SAFETENSORS])
        return conversion.convert(model, weights, places[0])

    def _fetch(self, file: str) -> Path:
        if self._folder:
            return _in_folder(self.model, file, self._folder)
        if (cached := _hub_snapshot(self.model) / file).is_file():
            return cached
        if not self._download:
            raise EncoderError(
                f"the {self.model.name} model is not on this machine, and this call never "
                f"downloads; run `agidb models pull {self.model.name}`"
            )
        return _downloaded(self.model, file)


def pull(model: Model, folder: Path | None) -> Path:
    """Download, convert and verify a model, and copy it into `folder` if one is named."""
    files = ModelFiles(model, variable=False).all_verified()
    if not folder:
        return _converted_home(model) if model.converted_as else _hub_snapshot(model)
    for name, path in files.items():
        _copy(path, folder / model.name / name)
    return folder / model.name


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
        with replacing(target, 0o666) as draft:
            shutil.copyfile(source, draft)
    except OSError as error:
        raise EncoderError(
            f"cannot write {target}: {error.strerror}; name another folder"
        ) from error


def _places(model: Model, folder: Path) -> list[Path]:
    """Return where to look: a folder may hold several models by name, or be one model's own."""
    return [folder / model.name, folder]


def _in_folder(model: Model, file: str, folder: Path) -> Path:
    for place in _places(model, folder):
        if (place / file).is_file():
            return place / file
    raise EncoderError(
        f"the model folder {folder} has no {model.name}/{file}; fill it with "
        f"`agidb models pull {model.name} --to FOLDER` on a machine with a network"
    )


def _converted_home(model: Model) -> Path:
    return hub.cache_home() / "agidb" / model.name


def _hub_snapshot(model: Model) -> Path:
    return hub.snapshot(model.repository, model.revision)


def _downloaded(model: Model, file: str) -> Path:
    try:
        return hub.download_file(model.repository, model.revision, file)
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        raise EncoderError(
            f"the {model.name} model is not on this machine and could not be downloaded "
            f"({type(error).__name__}); run `agidb models pull {model.name}` with a network, "
            f"or name a model folder with model_dir= or {FOLDER_VARIABLE}"
            + (f", or {model.alternative}" if model.alternative else "")
        ) from error
