"""Reading a repository's files as text, or saying why one is left out."""

import os
import re
import stat
from pathlib import Path

from agidb._base.text_files import WINDOWS, decode

MAX_BYTES = 1 << 20

_GENERATED_NAME = re.compile(
    r"[.-]min\.[cm]?js$|\.(?:bundle|chunk)\.js$|_pb2(?:_grpc)?\.pyi?$|\.pb(?:\.gw)?\.go$"
    r"|\.(?:g|freezed|gr|mocks|pb|pbenum|pbjson|pbgrpc)\.dart$"
)
_GENERATED_HEADER = re.compile(
    r"^[ \t]*(?:#|//|/?\*|\"{3})"
    r"(?:.*@generated\b|(?=.*generated).*do not (?:edit|modify)"
    r"|\W*(?:this (?:file|code) (?:is|was) )?auto(?:matically)?[- ]?generated (?:by|from|file))",
    re.IGNORECASE | re.MULTILINE,
)
_SOURCE_MAP = re.compile(r"^//# sourceMappingURL=", re.MULTILINE)
_CODING = re.compile(rb"(?:.*\n)??[ \t]*#.*?coding[:=][ \t]*([-\w.]+)")
_HEAD, _LONGEST_MEAN_LINE = 600, 300


class UnreadableError(Exception):
    """A file is left out of the graph. The message says why."""


def read(path: Path) -> bytes:
    """Return a file's bytes, never through a link and never waiting on a pipe."""
    flags = sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
    try:
        with open(os.open(path, os.O_RDONLY | flags), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("not a plain file")
            if status.st_size > MAX_BYTES:
                raise UnreadableError(f"over {MAX_BYTES >> 20} MiB")
            return file.read(MAX_BYTES)
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror})") from error


def decoded(data: bytes) -> str:
    """Return source text with "\\n" line ends. A `coding:` line names its 8-bit encoding."""
    declared = _CODING.match(data[:_HEAD])
    try:
        text = decode(data, declared[1].decode() if declared else WINDOWS, "replace")
    except ValueError:  # the comment names no encoding
        text = decode(data, WINDOWS, "replace")
    if "\0" in text:
        raise UnreadableError("binary, or UTF-16 with no byte order mark")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def refuse_generated(path: str, text: str) -> None:
    if (
        _GENERATED_NAME.search(path)
        or _GENERATED_HEADER.search(text, 0, _HEAD)
        or _SOURCE_MAP.match(text, text.rstrip().rfind("\n") + 1)
    ):
        raise UnreadableError("generated")
    if path.endswith("js") and len(text) > _LONGEST_MEAN_LINE * (text.count("\n") + 10):
        raise UnreadableError("minified")
