"""Reading JSON with the comments and trailing commas that editors allow."""

import json
import re
from functools import lru_cache
from typing import Any

_STRING = r'"(?>[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])")


def load(text: str) -> Any:
    """Return the value in `text`. A text that holds none is an empty object."""
    plain = to_strict(text)
    return json.loads(plain) if plain.strip() else {}


@lru_cache(maxsize=1)  # an edit reads one text several times, and Claude Code's has megabytes
def to_strict(text: str) -> str:
    """Return strict JSON of the same length, so that offsets and line numbers hold for both."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    def blank(hit: re.Match[str]) -> str:
        unclosed = hit[0].startswith("/*") and not hit[0].endswith("*/", 2)
        return re.sub(r"[^\n]", " ", hit[0]) if hit[1] and not unclosed else hit[0]

    return pattern.sub(blank, text)
