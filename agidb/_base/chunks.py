"""Cuts text at white space. The chunks repeat, so what is made of each can be cached."""

import re
from itertools import accumulate
from typing import NamedTuple

MAX_CHUNK = 256

CHUNK = re.compile(rf"(\S{{1,{MAX_CHUNK}}})")


class Chunked(NamedTuple):
    chunks: list[str]
    gaps: list[str]
    """The white space before each chunk, and after the last."""
    starts: list[int]
    """Of each chunk, and then the text's length."""


def chunked(text: str) -> Chunked:
    parts = CHUNK.split(text)
    return Chunked(parts[1::2], parts[::2], list(accumulate(map(len, parts)))[::2])
