"""Removing what Obsidian and Logseq add to Markdown, and leaving the words that they would show.

Comments, queries, embedded media, block ids, the programs' own properties and empty bullets go.
"""

import re
from pathlib import PurePosixPath

INTERNAL = ("id", "collapsed", "heading", "background-color", "public", "icon", "filters")
"""The properties that Logseq writes for its own use."""

_CODE = re.compile(r"(```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|`[^`\n]+`)", re.DOTALL)
_QUERY = re.compile(r"(?:```|~~~) ?(?:dataview(?:js)?|base|query|tasks)\n")
_LINK = re.compile(r"(!|#)?\[\[(?!\s)([^\[\]|\n]{1,300}?)(?:\\?\|([^\[\]\n]{0,300}))?\]\]")
_MEDIA = re.compile(r"\.(?:base|canvas|png|jpe?g|gif|svg|webp|avif|pdf|mp[34]|m4a|wav|webm|mov)$")
_OWN_PROPERTY = rf"(?:{'|'.join(INTERNAL)}|(?:logseq\.|card-|query-|hl-|ls-)[\w.-]+)"
_REWRITES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"(?s:%%.*?%%|<%.*?%>|:LOGBOOK:.*?:END:|#\+BEGIN_QUERY.*?#\+END_QUERY)", ""),
        (r"\{\{embed (\[\[[^\[\]]+\]\]) ?\}\}", r"\1"),
        (r"\{\{(?:cloze|video|youtube|tweet) ([^{}]*)\}\}", r"\1"),
        (r"\{\{(?:embed|query|renderer) [^{}]*\}\}", ""),
        (r"\[([^\[\]]+)\]\((?:\(\([0-9a-f-]{36}\)\)|\[\[[^\[\]]+\]\])\)", r"\1"),
        (r" ?\(\([0-9a-f-]{36}\)\)|(?:^|(?<=[^\s^]) )\^[A-Za-z0-9-]{4,}$", ""),
        (rf"^[ \t]*(?:- )?{_OWN_PROPERTY}::.*\n?|^[ \t]*#\+(?:BEGIN|END)_\w+.*\n?", ""),
        (r"^([ \t]*(?:- )?[\w-]+):: ", r"\1: "),
        (r"[\[(]([\w -]{1,40}):: ((?:\[\[[^\[\]]+\]\]|[^\[\]()\n])+)[\])]", r"\1: \2"),
        (r"^(?:> ?)+\[![\w-]+\][+-]? ?", ""),
        (r"(?<![\w=])(==|\^\^)(?=[^\s=^])(.{1,500}?)(?<=\S)\1(?![\w=])", r"\2"),
        (r"^([ \t]*- )#{1,6} ", r"\1"),
        (r"!\[[^\[\]]*\]\(\.\./assets/[^()]*\)(?:\{:[^{}]*\})?", ""),
    )
]
_EMPTY_LINE = re.compile(r"\n[ \t]*(?:[-*+][ \t]*)?(?=\n|\Z)")


def plain(text: str) -> str:
    """Return a passage without the markup. Code stays as it is, unless it is a query."""
    pieces = _CODE.split(f"\n{text}")
    for number, piece in enumerate(pieces):
        if number % 2:
            pieces[number] = "" if _QUERY.match(piece) else piece
            continue
        for pattern, replacement in _REWRITES:
            piece = pattern.sub(replacement, piece)
        ending = "" if number == len(pieces) - 1 else "\0"  # the line goes on, with code
        pieces[number] = _EMPTY_LINE.sub("", _LINK.sub(_shown, piece) + ending).removesuffix(ending)
    return "".join(pieces).strip()


def opens_comment(text: str) -> bool:
    """Return whether a passage leaves a comment open, for a later one to close."""
    prose = "".join(_CODE.split(text)[::2])
    return prose.count("%%") % 2 == 1 and bool(re.search(r"(?:^|\s)%%", prose))


def names(text: str) -> str:
    """Return a property's text, with each link as the name of its note."""
    return _LINK.sub(lambda link: link[3] or PurePosixPath(link[2]).name, text)


def _shown(link: re.Match[str]) -> str:
    """Return a link's words, and its target's name if they lack it, so that both find the note."""
    note, _, part = link[2].partition("#")
    if link[1] == "!" and _MEDIA.search(note.lower()):
        return ""
    name, label = note.removesuffix(".md") or part.lstrip("^"), link[3]
    if label:
        name = name.rpartition("/")[2]
        return label if name.casefold() in label.casefold() else f"{label} ({name})"
    return f"{name} > {part}" if note and part and part[0] != "^" else name
