"""What a caller passes as an image, a sound or a clip: checked and hashed, and not yet decoded."""

import hashlib
import io
import os
import stat
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from agidb._base import arguments
from agidb.errors import InputError, LimitError
from agidb.types._frozen import frozen
from agidb.types.media import MediaKind

MAX_BYTES = 8 << 30
MAX_PIXELS = 1 << 27


@frozen
class MediaSource:
    kind: MediaKind
    path: str | None = None
    content: bytes | NDArray[np.uint8] | None = None

    def __str__(self) -> str:
        return self.path or f"the {self.kind}"

    def open(self) -> BinaryIO:
        """Open it without a name, so that its content alone decides how it is read."""
        if self.path is None:
            return io.BytesIO(self.content if isinstance(self.content, bytes) else b"")
        try:
            return open(os.open(self.path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")
        except OSError as error:
            raise _unreadable(self.path, error) from error

    def identity(self) -> tuple[str, int]:
        """Return its SHA-256 and its size."""
        if isinstance(self.content, np.ndarray):
            digest = hashlib.sha256(ascii(self.content.shape).encode())
            digest.update(self.content.data)
            return digest.hexdigest(), self.content.nbytes
        with self.open() as file:
            reader: Any = file
            return hashlib.file_digest(reader, "sha256").hexdigest(), file.seek(0, os.SEEK_END)


def checked_sources(image: object, audio: object, video: object) -> list[MediaSource]:
    if image is audio is video is None:
        return []
    given = zip(MediaKind, (image, audio, video), strict=True)
    return [checked_source(kind, value) for kind, value in given if value is not None]


def checked_source(kind: MediaKind, value: object) -> MediaSource:
    if isinstance(value, str | os.PathLike):
        return MediaSource(kind, path=_checked_file(kind, os.fsdecode(value)))
    if isinstance(value, io.BufferedIOBase):
        value = value.read()
    if isinstance(value, bytes | bytearray | memoryview):
        _require_size(f"the {kind}", memoryview(value).nbytes)
        return MediaSource(kind, content=bytes(value))
    if kind is MediaKind.IMAGE and hasattr(type(value), "__array_interface__"):
        return MediaSource(kind, content=_checked_pixels(value))
    array = ", or an array of pixels" * (kind is MediaKind.IMAGE)
    raise InputError(
        f"{kind} must be a file's path or bytes{array}, not {type(value).__name__}; "
        "write it to a file, or to an io.BytesIO, first"
    )


def _checked_file(kind: MediaKind, name: str) -> str:
    arguments.checked_label(f"the path of the {kind}", name)
    if "://" in name or "\0" in name:
        raise InputError(f"{name!r:.80} is not a local path; download the file and name that")
    path = os.path.abspath(os.path.expanduser(name))
    try:
        status = os.stat(path)
    except OSError as error:
        raise _unreadable(path, error) from error
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is not a plain file; name one {kind} file, or pass its bytes")
    _require_size(path, status.st_size)
    return path


def _checked_pixels(value: Any) -> NDArray[np.uint8]:
    pixels = _of_pillow(value) if hasattr(value, "getbands") else np.asarray(value)
    channels = pixels.shape[2:]
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or channels not in ((), (3,), (4,)):
        raise InputError(
            "an image must be a uint8 array of shape (height, width), or with 3 or 4 channels "
            f"last, not {pixels.dtype} of shape {pixels.shape}"
        )
    if not pixels.size:
        raise InputError("the image has no pixels; pass one that has")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise too_many_pixels("the image")
    return np.ascontiguousarray(pixels)


def _of_pillow(image: Any) -> NDArray[Any]:
    """Return pixels as its file would give them. Its own array may be sideways or paletted."""
    from PIL.ImageOps import exif_transpose

    try:
        upright = exif_transpose(image)
    except OSError as error:
        raise InputError(f"the image is damaged ({error}); copy it again") from error
    if upright.mode.startswith("I;16"):
        return np.asarray(np.asarray(upright) >> 8, np.uint8)
    return np.asarray(upright if upright.mode in ("I", "F") else upright.convert("RGBA"))


def too_many_pixels(name: object) -> LimitError:
    return LimitError(f"{name} is over the limit of {MAX_PIXELS:,} pixels; scale it down")


def _require_size(name: str, size: int) -> None:
    if not size:
        raise InputError(f"{name} is empty; copy or record it again")
    if size > MAX_BYTES:
        raise LimitError(f"{name} is over the limit of {MAX_BYTES >> 30} GiB; split it")


def _unreadable(path: str, error: OSError) -> InputError:
    return InputError(f"cannot read {path}: {error.strerror}; check the path")
