"""Episodes in time order, a page at a time.

No snapshot is held between pages, so a slow reader never holds up a checkpoint. A reader's place
is kept by seq, since a compaction meanwhile renumbers the slots.
"""

from collections.abc import Iterator, Sequence

from agidb._context import Context
from agidb._store.tables import episodes
from agidb.types.records import Episode

_FIRST_PAGE = 8  # small, for callers who want only the latest
_PAGE = 256


def unfiltered(context: Context, start: int, end: int, backwards: bool) -> Iterator[Episode]:
    after, before, size = (start, 0), (end, 0), _FIRST_PAGE
    while True:
        with context.read() as snapshot:
            page = episodes.in_time_order(snapshot, after, before, backwards, size)
        yield from (row.record(context.calendar) for row in page)
        if len(page) < size:
            return
        position = (page[-1].at, page[-1].seq)
        after, before = (after, position) if backwards else (position, before)
        size = min(4 * size, _PAGE)


def filtered(
    context: Context, terms: Sequence[str], start: int, end: int, backwards: bool
) -> Iterator[Episode]:
    """Those that had every filter term when reading began, and are still there in their turn."""
    with context.read(signatures=True) as snapshot:
        seqs = episodes.seqs_with_all(snapshot, terms, start, end)[:: -1 if backwards else 1]
        page = seqs[:_FIRST_PAGE].tolist()
        rows = episodes.by_seq(snapshot, page)
    while True:
        yield from (rows[seq].record(context.calendar) for seq in page if seq in rows)
        seqs = seqs[len(page) :]
        if not (page := seqs[: min(4 * len(page), _PAGE)].tolist()):
            return
        with context.read() as snapshot:
            rows = episodes.by_seq(snapshot, page)
