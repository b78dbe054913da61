"""Streaming an imported file as text, and refusing one that was not decoded rightly."""

import re
from collections.abc import Callable, Iterator
from typing import IO

from agidb._base.text_files import WINDOWS, open_text
from agidb.errors import InputError, LimitError

MAX_LINE_CHARACTERS = 4 << 20

_CHUNK = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")  # how "surrogateescape" marks a bad byte
_TRAILING = bytes(range(0x80, 0xC0)).decode(WINDOWS, "ignore")
# Read as Windows-1252, Cyrillic, Greek and CJK give words that are all accents, and UTF-8 "Ã©".
_GARBLED = re.compile(
    rf"{_UNDECODED.pattern}|[^\W\x00-\x7f]{{4}}"
    rf"|[Â-ß][{_TRAILING}]|[à-ï][{_TRAILING}]{{2}}|[ð-ô][{_TRAILING}]{{3}}"
)


def lines_of(chunks: Iterator[str]) -> Iterator[str]:
    """Yield each line with its newline, without the marks that joining files leaves."""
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
    """Yield a file's text in pieces, with every line end as a newline."""
    line = 1
    with opener() as raw, open_text(raw, WINDOWS, "surrogateescape") as file:
        wrong = _GARBLED if file.encoding.endswith("1252") else _UNDECODED
        try:
            while chunk := file.read(_CHUNK):
                if not chunk.isascii() and (found := wrong.search(chunk)):
                    line += chunk.count("\n", 0, found.start())
                    raise InputError(
                        f"line {line}: the file is not wholly UTF-8, UTF-16 or Windows-1252 text; "
                        "save it as UTF-8, and unpack it first if it is compressed"
                    )
                yield chunk
                line += chunk.count("\n")
        except UnicodeError:
            raise InputError(
                f"line {line} or later: the {file.encoding} text is damaged; save the file again"
            ) from None
