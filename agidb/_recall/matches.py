"""Makes the matches of a recall from the episodes that won."""

from agidb._base.instants import Calendar
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._kernel.ranking import Evidence
from agidb._recall.cue import Cue, matched_span
from agidb._recall.excerpts import widened
from agidb._recall.ranking import Ranked, tier_of
from agidb._recall.upcoming import Upcoming
from agidb._store.tables import media
from agidb._store.tables.episodes import EpisodeRow
from agidb.types.recall import Match, Tier


def as_matches(
    timeline: Timeline,
    calendar: Calendar,
    cue: Cue,
    upcoming: Upcoming,
    won: list[Ranked],
    *,
    rows: dict[int, EpisodeRow],
    evidence: Evidence,
) -> tuple[Match, ...]:
    """Return a match for each winner, given their rows by `seq`."""
    unread = {seq for entry in won for seq in entry.updated_by}.difference(rows)
    known = rows | timeline.episodes(unread) if unread else rows
    snippets = [(rows[entry.seq], _snippet_span(rows[entry.seq], entry, cue)) for entry in won]
    times = upcoming.times(snippets, rows)
    matches = []
    for entry, (row, (start, end)), periods in zip(won, snippets, times, strict=True):
        tier = tier_of(entry.confidence)
        matches.append(
            Match(  # by position, which takes a fifth less time
                row.id,
                row.text,
                row.text[start:end],
                calendar.moment(row.at),
                row.speaker,
                entry.confidence,
                tier,
                tier is Tier.NEAREST,
                entry.superseded,
                row.provenance(calendar),
                row.parsed_metadata(),
                entry.repeats,
                media.parsed(row.media),
                tuple([known[seq].id for seq in entry.updated_by]),
                periods,
                0.0 if entry.column is None else round(evidence.overlap(entry.column), 3),
            )
        )
    return tuple(matches)


def _snippet_span(row: EpisodeRow, entry: Ranked, cue: Cue) -> tuple[int, int]:
    if not row.starts:
        return 0, len(row.text)
    if entry.is_update:
        start = row.passage_start(entry.slot)
        return widened(row.text, start, start + len(row.passage(entry.slot)))
    return widened(row.text, *matched_span(row, entry.slot, cue))
