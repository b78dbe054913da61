"""From a file's bytes to text: UTF-8, UTF-16, UTF-32 or Windows-1252, with any line ends."""

import io
import json
import re
from collections.abc import Callable, Iterator
from typing import IO

from agidb.errors import InputError, LimitError

MAX_LINE_CHARACTERS = 4 << 20

_CHUNK = 1 << 16
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")  # how "surrogateescape" marks what is not UTF-8
_DECODED_NON_ASCII = re.compile("[^\x00-\x7f\udc80-\udcff]")

# Western text has an accent here and there; Cyrillic, Greek and CJK code pages give whole words.
_LONGEST_WESTERN_RUN = 3


def lines_of(chunks: Iterator[str]) -> Iterator[str]:
    """Each with its newline, and without the marks that joining files leaves."""
    rest, count = "", 0
    for chunk in chunks:
        *lines, rest = (rest + chunk.replace("\ufeff", "").replace("\x1a", "")).split("\n")
        yield from (f"{line}\n" for line in lines)
        count += len(lines)
        if len(rest) > MAX_LINE_CHARACTERS:
            raise LimitError(f"line {count + 1}: it is over the limit of 4 MiB; split it")
    if rest:
        yield rest


def text_chunks(opener: Callable[[], IO[bytes]]) -> Iterator[str]:
    """A file's text in pieces, with every line end as a newline."""
    with opener() as raw:
        encoding = json.detect_encoding(raw.read(4))
    errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
    line, has_unicode, has_stray_bytes = 1, encoding != "utf-8", False
    with io.TextIOWrapper(opener(), encoding, errors) as file:
        try:
            while chunk := file.read(_CHUNK):
                if not chunk.isascii():
                    stray, decoded = _STRAY_BYTES.search(chunk), _DECODED_NON_ASCII.search(chunk)
                    has_stray_bytes |= bool(stray)
                    has_unicode |= bool(decoded)
                    if has_stray_bytes and has_unicode and (clash := stray or decoded):
                        raise _undecodable(line + chunk.count("\n", 0, clash.start()))
                    chunk = _as_windows_1252(chunk, line)
                yield chunk
                line += chunk.count("\n")
        except UnicodeError:
            raise InputError(
                f"line {line} or later: the {encoding} text is damaged; save the file again"
            ) from None


def _as_windows_1252(chunk: str, first_line: int) -> str:
    def decoded(run: re.Match[str]) -> str:
        text = run[0].encode(errors="surrogateescape").decode("cp1252", "replace")
        if "\ufffd" in text or sum(map(str.isalpha, text)) > _LONGEST_WESTERN_RUN:
            raise _undecodable(first_line + chunk.count("\n", 0, run.start()))
        return text

    return _STRAY_BYTES.sub(decoded, chunk)


def _undecodable(line: int) -> InputError:
    return InputError(
        f"line {line}: the file is not wholly UTF-8, UTF-16 or Windows-1252 text; "
        "save it as UTF-8, and unpack it first if it is compressed"
    )
