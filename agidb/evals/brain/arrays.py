"""Finding the array that a user means in a file. Nothing is ever unpickled."""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from agidb.errors import InputError
from agidb.evals.brain import tables

Array = NDArray[Any]

BINARY_SUFFIXES = frozenset({".npy", ".npz", ".mat"})
TEXT_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".1d"})

_SELECTION = re.compile(
    r"(?P<path>.+\.(?:npy|npz|mat))(?::(?P<name>[^:\[\]]+))?(?:\[(?P<index>[^\[\]]+)\])?", re.I
)


@dataclass(frozen=True, slots=True)
class ArraySource:
    """A file, and perhaps a part of it: `FILE`, `FILE:VARIABLE` or `FILE:VARIABLE[0, :]`."""

    path: Path
    name: str | None = None
    index: str | None = None

    @classmethod
    def parse(cls, text: str) -> "ArraySource":
        parts = None if Path(text).exists() else _SELECTION.fullmatch(text)
        source = (
            cls(Path(parts["path"]), parts["name"], parts["index"]) if parts else cls(Path(text))
        )
        if not text or not source.path.exists():
            raise InputError(
                f"there is no file {str(source.path) if text else ''!r}; check the path"
            )
        return source

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def selection(self) -> str:
        return (f":{self.name}" if self.name else "") + (f"[{self.index}]" if self.index else "")

    def __str__(self) -> str:
        return f"{self.path.name}{self.selection}"


def is_numeric(array: Array) -> bool:
    return array.dtype.kind in "biuf"


def read(source: ArraySource, what: str, fits: Callable[[Array], bool]) -> Array:
    """Read the array that `source` names, or else the only one in its file that `fits`."""
    with opened(source) as variables:
        named = {
            name: variables[name]
            for name in variables
            if source.name is None or f"{name}.".startswith(f"{source.name}.")
        }
        if not named:
            raise InputError(
                f"{source.path} has no variable {source.name!r}; it has {', '.join(variables)}"
            )
    indexed = {name: _indexed(array, source.index) for name, array in named.items()}
    fitting = {name: part for name, part in indexed.items() if part is not None and fits(part)}
    if len(fitting) == 1:
        return next(iter(fitting.values()))
    if fitting:
        raise InputError(
            f"{source} holds more than one array that could be {what}: {_listed(fitting)}; "
            f"choose one, as in {source.path.name}:{next(iter(fitting))}"
        )
    raise InputError(f"{source} does not hold {what}; it has {_listed(named)}")


@contextmanager
def opened(source: ArraySource) -> Iterator[Mapping[str, Array]]:
    """Open the file's variables. A .npy file is mapped, and an .npz file read on demand."""
    if source.suffix == ".mat":
        yield _matlab_variables(source.path)
    elif source.suffix in TEXT_SUFFIXES:
        yield {"a table": tables.read_numbers(source.path).values}
    elif source.suffix in BINARY_SUFFIXES:
        with _numpy_file(source.path) as variables:
            yield variables
    else:
        raise InputError(
            f"cannot read an array from {source}; save it as .npy, .npz, .mat, .csv or .tsv"
        )


def digest(sources: Iterable[ArraySource]) -> str:
    """Return the SHA-256 of one whole file, or else that of each file's hash and selection."""
    parts = []
    for source in sources:
        with source.path.open("rb") as file:
            parts.append(hashlib.file_digest(file, "sha256").hexdigest() + source.selection)
    if len(parts) == 1 and parts[0].isalnum():
        return parts[0]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


@contextmanager
def _numpy_file(path: Path) -> Iterator[Mapping[str, Array]]:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            yield {"an array": loaded}
        else:
            with loaded:
                yield loaded
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged or holds pickled objects, which are never loaded; "
            "save plain arrays of numbers or text with numpy.save"
        ) from error


def _indexed(array: Array, index: str | None) -> Array | None:
    """Index an array, or return None where the index lies outside it."""
    if index is None:
        return array
    try:
        axes = tuple(
            slice(*(int(end) if end.strip() else None for end in axis.split(":")))
            if ":" in axis
            else int(axis)
            for axis in index.split(",")
        )
        return np.asarray(array[axes])
    except (ValueError, TypeError) as error:
        raise InputError(f"[{index}] is not an index; write one like [0] or [:, 2:5]") from error
    except IndexError:
        return None


def _listed(arrays: Mapping[str, Array]) -> str:
    return ", ".join(
        f"{name} ({array.dtype}, shape {array.shape})" for name, array in arrays.items()
    )


def _matlab_variables(path: Path) -> dict[str, NDArray[Any]]:
    """Read a MATLAB file. A field of a struct array is stacked, and named `struct.field`."""
    try:
        loaded = loadmat(path, squeeze_me=True)
    except NotImplementedError as error:
        raise InputError(
            f"{path} is a version 7.3 MAT-file; save it again with save(..., '-v7'), or as .npy"
        ) from error
    except Exception as error:  # SciPy's parser raises a dozen kinds for a damaged file
        raise InputError(f"{path} is not a readable MAT-file ({error}); save it again") from error
    named = [(name, value) for name, value in loaded.items() if not name.startswith("__")]
    return dict(leaf for name, value in named for leaf in _leaves(name, np.asarray(value)))


def _leaves(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _leaves(f"{name}.{field}", array[field])
    elif array.dtype == object and (stacked := _stacked(array)) is not None:
        yield from _leaves(name, stacked)
    else:
        yield name, array


def _stacked(cells: NDArray[Any]) -> NDArray[Any] | None:
    """Stack cells, or return None if they differ in shape or kind, as images may."""
    items = [np.asarray(item) for item in cells.flat]
    kinds = {(item.shape, item.dtype.names, item.dtype.kind in "biuf") for item in items}
    if len(kinds) != 1 or (items[0].dtype == object and not items[0].ndim):
        return None
    return np.stack(items).reshape(cells.shape + items[0].shape)
