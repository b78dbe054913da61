"""Widens a snippet, so that it cuts no table row and no block of code."""

import re

from agidb._base.patterns import lazy_pattern

_MAX_BLOCK = 2400  # characters; of a longer block or row, the snippet keeps only what matched
_FENCED = lazy_pattern(
    r"^[ \t]*(`{3,}|~{3,})[^`\n]*\n.*?(?:^[ \t]*\1[`~]*[ \t\r]*$|\Z)", re.S | re.M
)


def widened(text: str, start: int, end: int) -> tuple[int, int]:
    part = text[start:end]
    start, end = start + len(part) - len(part.lstrip()), start + len(part.rstrip())
    if "|" in text:
        first, last = _line_around(text, start), _line_around(text, end - 1)
        start = first[0] if _is_row(text[slice(*first)]) else start
        end = last[1] if _is_row(text[slice(*last)]) else end
    if "```" in text or "~~~" in text:
        for block in _FENCED.finditer(text):
            # "Run this:" is of no use without what follows it.
            leads_to_it = text[end - 1 : end] == ":" and not text[end : block.start()].strip()
            if block.start() > end and not leads_to_it:
                break
            if start < block.end() and len(block[0]) <= _MAX_BLOCK:
                start, end = min(start, block.start()), max(end, block.end())
    return start, end


def _line_around(text: str, position: int) -> tuple[int, int]:
    end = text.find("\n", position)
    return text.rfind("\n", 0, position) + 1, len(text) if end < 0 else end


def _is_row(line: str) -> bool:
    return len(line) <= _MAX_BLOCK and (line.lstrip().startswith("|") or " | " in line)
