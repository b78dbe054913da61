"""Runs the grammar over a text, and turns the longest matches into periods."""

from collections.abc import Iterator
from datetime import UTC, datetime

# Importing a module of rules adds them to the grammar.
from agidb._language.times import (  # noqa: F401
    clock,
    holidays,
    parts,
    ranges,
    relative,
    stretches,
    weekdays,
    years,
)
from agidb._language.times.chart import GRAMMAR, Cell
from agidb._language.times.context import Context
from agidb._language.times.spans import DAWN, DUSK, Direction, Now, When, choose
from agidb._language.times.tokens import Token, runs
from agidb.types.extraction import Period

_LONGEST_RUN = 256  # words parsed at once, which bounds the chart's memory


def periods_in(text: str, now: Now, prefer: Direction | None) -> Iterator[Period]:
    known: dict[tuple[str, ...], Cell] = {}
    for run in runs(text):
        for offset in range(0, len(run), _LONGEST_RUN):
            tokens = run[offset : offset + _LONGEST_RUN]
            words, _, _, readings = zip(*tokens, strict=True)
            chart = GRAMMAR.parse(words, readings, now, known)
            yield from _periods_in_run(text, tokens, chart, now, prefer)


def _periods_in_run(
    text: str, run: list[Token], chart: list[Cell], now: Now, prefer: Direction | None
) -> Iterator[Period]:
    position = 0
    while position < len(run):
        matches = chart[position].get("PERIOD", {})
        following = position + 1
        for size in sorted(matches, reverse=True):
            span = run[position].start, run[position + size - 1].end
            if period := _resolve(text, span, matches[size], now, prefer):
                yield period
                following = position + size
                break
        position = following


def _resolve(
    text: str, span: tuple[int, int], when: When, now: Now, prefer: Direction | None
) -> Period | None:
    context = Context(text, *span)
    if not context.confirms(when.doubt):
        return None
    try:
        chosen = when.spans[0]
        if len(when.spans) > 1:
            chosen = choose(when, now, when.lean or context.tense() or prefer)
        start, end = _in_zone(chosen.start, now), _in_zone(chosen.end, now)
    except (ValueError, OverflowError):  # at the very ends of the calendar
        return None
    if not (start or end) or (start and end and start.astimezone(UTC) >= end.astimezone(UTC)):
        return None
    return Period(start, end, text[span[0] : span[1]], span)


def _in_zone(moment: datetime, now: Now) -> datetime | None:
    if moment in (DAWN, DUSK):
        return None
    # The round trip moves a time that the clocks skipped to one that exists.
    return moment.replace(tzinfo=now.zone).astimezone(UTC).astimezone(now.zone)
