"""The occasions to which a negative remark is confined, read from its words without a parse."""

import re

from agidb._encode.words import terms_of

_NEGATIVE = re.compile(
    r"n['’]t\b|\b(?:not|never|no longer|cannot|dont|cant|avoids?|hates?|dislikes?"
    r"|(?:stopped|quit|g[ai]ven? up) \w+ing)\b"
)
_CLAUSE_END = re.compile(
    r"[;.!—]|,(?= (?:i|we|it)\b)|\b(?:but|because|so|since|due to|as of|and)\b"
)
_CONFINED = re.compile(
    r"\b(?:with|without|before|after|during|on|at|in|near|around|over|when|whenever|while|unless"
    r"|except|every|each|(?=(?:always|often|alone|daily|today|tonight|tomorrow)\b))\b([^,]*)"
)
_OF_CHANGE = frozenset(terms_of("anymore now longer more days moment all"))


def circumstances(text: str) -> frozenset[str]:
    """The terms of "with grapefruit juice" or "on Fridays". None, if any clause is affirmative."""
    clauses = [part for part in _CLAUSE_END.split(text.lower()) if part.strip()]
    if not all(map(_NEGATIVE.search, clauses)):
        return frozenset()
    found = (confined[1] for clause in clauses for confined in _CONFINED.finditer(clause))
    return frozenset(terms_of(" ".join(found))) - _OF_CHANGE
