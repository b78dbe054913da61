"""Turning bytes into text. chardet names the encoding, from a short list of candidates."""

import io
from functools import partial
from typing import IO

WINDOWS = "cp1252"

# An open choice would read short Western texts as Hebrew or Greek.
_UNICODE = [
    f"utf-{form}" for form in ("8", "8-sig", "16", "16-le", "16-be", "32", "32-le", "32-be")
]
_BLOCK_BYTES = 1 << 16
# A few control characters would make chardet call a short text binary.
_CONTROLS_AS_SPACES = bytes.maketrans(bytes(range(1, 32)), b" " * 31)


def detect_encoding(file: IO[bytes], legacy: str | None = None) -> str:
    """Return the encoding of a seekable file, and rewind it.

    It is UTF-8, UTF-16 or UTF-32, or else the 8-bit `legacy` encoding, if one is given.
    A file that fits none still gets one of them, so that decoding it says where it is wrong.
    """
    import chardet  # slow to import

    found = chardet.detect(
        _sample(file).translate(_CONTROLS_AS_SPACES),
        include_encodings=[*_UNICODE, legacy] if legacy else _UNICODE,
        no_match_encoding=legacy or "utf-8",
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, legacy: str | None = None, errors: str = "strict") -> str:
    """Return the text of a whole file, without its byte order mark."""
    return data.decode(detect_encoding(io.BytesIO(data), legacy), errors)


def open_text(
    file: IO[bytes], legacy: str | None = None, errors: str = "strict"
) -> io.TextIOWrapper:
    """Wrap a seekable file so that it streams as text, with every line end as a newline."""
    return io.TextIOWrapper(file, detect_encoding(file, legacy), errors)


def _sample(file: IO[bytes]) -> bytes:
    """Return the first blocks that are not all ASCII, since ASCII fits every candidate."""
    blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
    telling = next((block for block in blocks if not block.isascii()), None)
    if telling is None:
        file.seek(0)
    sample = (telling or b"") + file.read(_BLOCK_BYTES)
    file.seek(0)
    return sample
