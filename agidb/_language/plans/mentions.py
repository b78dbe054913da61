"""The times that a text names, read as a plan's would be, each with its clause."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from agidb._base.patterns import lazy_pattern
from agidb._encode.passages import sentence_spans
from agidb._language.plans.topics import names_event
from agidb._language.times import find_times
from agidb.types.extraction import Period

Span = tuple[int, int]

RECENT = timedelta(days=30)
"""A date with no year and no tense that is further back than this may be next year's."""

_DAY = timedelta(days=1)
_CLAUSE_BREAK = lazy_pattern(
    r"[,;(]|:\s|\s[-–—]+\s|—|\s(?=(?:and|but|so|because|bc|cos|though|due to|since)\s)", re.I
)
_LOOKS_AHEAD = lazy_pattern(
    r"\b(is|are|am|im|ive|have|has|starts?|booked|up for|tickets|(?<!th)\w{2,}ing)\b"
    r"|['’](m|re|ve)\b",
    re.I,
)
_LOOKS_BACK = lazy_pattern(
    r"\b(was|were|had|did|went|ran|won|saw|met|took|came|flew|gave|attended|finished|missed|passed"
    r"|failed|enjoyed|loved|visited|held|happened|been|since|last|back|from)\b",
    re.I,
)
_PAST_FORM = lazy_pattern(r"\b(?!booked|signed|need)\w{2,}ed\b|\b(bought|began|made|quit)\b", re.I)
_DAY_OF_MONTH = lazy_pattern(r"(on )?the \d\d?\w\w( at .*)?", re.I)
_PAUSE = lazy_pattern(r"[.!?;,]\s|\n")
_REACH = 80  # characters
_LONG_AGO = timedelta(days=240)
_CITED = lazy_pattern(r'```.*?(?:```|\Z)|"[^"\n]{30,}"|“[^”\n]{30,}”|^>.*?$', re.S | re.M)


class Clause(NamedTuple):
    span: Span
    sentence: Span
    periods: list[Period]


def periods_in(text: str, said: datetime) -> list[Period]:
    """Return the periods that a text names. "We marry on 3 May", said in August, looks ahead."""
    return [_looking_ahead(one, text, said) for one in find_times(text, said, generous=True)]


def may_name_day_of_month(text: str) -> bool:
    """Return whether a text may hold "the 5th", which looks ahead even if it is just past."""
    return bool(_DAY_OF_MONTH.search(text))


def _looking_ahead(period: Period, text: str, said: datetime) -> Period:
    """Move a date on to its next occurrence, if it was read as past and the words are a plan's."""
    age = said - period.end if period.end else timedelta()
    if age <= timedelta() or not (age > RECENT or _DAY_OF_MONTH.fullmatch(period.text)):
        return period
    start, end = period.span
    before = _PAUSE.split(text[max(start - _REACH, 0) : start])[-1]
    words = f"{before} {_PAUSE.split(text[end : end + _REACH])[0]}"
    if _LOOKS_BACK.search(words):
        return period
    is_of_an_event = age > _LONG_AGO and names_event(words)  # "entered a race on 26 October"
    if is_of_an_event or (_LOOKS_AHEAD.search(words) and not _PAST_FORM.search(before)):
        for one in find_times(f"will be on {period.text}", said, generous=True)[:1]:
            if one.start and one.end and period.start:
                return replace(period, start=one.start, end=one.end)
    return period


def clauses_of(text: str, said: datetime) -> list[Clause]:
    """Return the clauses that are the speaker's own: not code, and no long quotation."""
    text = _CITED.sub(lambda hit: " " * len(hit[0]), text)
    periods = periods_in(text, said)

    def is_within_a_time(position: int) -> bool:
        return any(one.span[0] < position < one.span[1] for one in periods)

    starts = [start for start, _ in sentence_spans(text) if not is_within_a_time(start)]
    clauses = []
    for first, last in pairwise([*starts, len(text)]):
        breaks = (hit.end() for hit in _CLAUSE_BREAK.finditer(text, first, last))
        edges = [first, *(at for at in breaks if not is_within_a_time(at)), last]
        for start, end in pairwise(edges):
            own = [one for one in periods if start <= one.span[0] < end]
            if text[start:end].strip():
                trimmed = start + len(text[start:end].rstrip())
                clauses.append(Clause((start, trimmed), (first, last), own))
    return clauses


def bounded(period: Period, said: datetime) -> Period | None:
    """Return a period with both ends: "by Friday" is Friday, and "from May" is the 1st."""
    if period.start is None and period.end is not None and period.end > said:
        return replace(period, start=period.end - _DAY)
    if period.end is None and period.start is not None and period.start > said:
        return replace(period, end=period.start + _DAY)
    return period if period.start and period.end else None


def without_times(text: str, span: Span, periods: list[Period]) -> str:
    """Return a span of a text, with the words that name a time blanked out."""
    start, end = span
    words = text[start:end]
    for one in periods:
        first, last = max(one.span[0], start) - start, min(one.span[1], end) - start
        if first < last:
            words = f"{words[:first]}{' ' * (last - first)}{words[last:]}"
    return words
