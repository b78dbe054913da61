"""The filters of `recall` and `between`, and listing the episodes that pass them."""

from collections.abc import Iterator, Sequence

from agidb._base import arguments
from agidb._base.instants import EARLIEST, LATEST
from agidb._context import Context
from agidb._store.index import postings
from agidb._store.tables import episodes
from agidb.types._frozen import frozen
from agidb.types.episodes import Episode, Provenance

_FIRST_PAGE = 8  # small, for callers who want only the latest
_PAGE = 256


@frozen
class Filters:
    """What an episode must satisfy: said in [`since`, `until`), and indexed under all `terms`."""

    since: int = EARLIEST
    until: int = LATEST
    terms: Sequence[str] = ()

    @property
    def is_narrowed(self) -> bool:
        return bool(self.terms) or self.since > EARLIEST or self.until < LATEST

    def admits_record(self, origin: Provenance) -> bool:
        """Return whether a belief or a procedure passes. It has no speaker and no metadata."""
        return not self.terms or set(self.terms).issubset(
            postings.filter_terms(origin.session_id, None, origin.source, None)
        )


def checked_filters(
    context: Context,
    period: tuple[int, int],
    session_id: object,
    speaker: object,
    source: object,
    where: object,
) -> Filters:
    """Check a caller's filters, and mask them as the stored labels were masked."""
    if session_id is speaker is source is where is None:
        return Filters(*period)
    masking = context.masking.quiet
    terms = postings.filter_terms(
        masking.optional_label("session_id", session_id),
        masking.optional_label("speaker", speaker),
        masking.optional_label("source", source),
        masking.metadata(arguments.checked_metadata("where", where)),
    )
    return Filters(*period, terms)


def episodes_passing(context: Context, filters: Filters, backwards: bool) -> Iterator[Episode]:
    """Return the episodes that pass, in time order, read lazily a page at a time.

    No snapshot is held between pages, so a slow reader never holds up a checkpoint. A reader's
    place is kept by seq, since a compaction meanwhile renumbers the slots.
    """
    context.store.require_open()
    return (_by_terms if filters.terms else _by_time)(context, filters, backwards)


def _by_time(context: Context, filters: Filters, backwards: bool) -> Iterator[Episode]:
    after, before, size = (filters.since, 0), (filters.until, 0), _FIRST_PAGE
    while True:
        with context.read() as snapshot:
            page = episodes.in_time_order(snapshot, after, before, backwards, size)
        yield from (row.record(context.calendar) for row in page)
        if len(page) < size:
            return
        position = (page[-1].at, page[-1].seq)
        after, before = (after, position) if backwards else (position, before)
        size = min(4 * size, _PAGE)


def _by_terms(context: Context, filters: Filters, backwards: bool) -> Iterator[Episode]:
    """Yield the episodes that had every term when reading began, and have not gone since."""
    with context.read(signatures=True) as snapshot:
        seqs = episodes.seqs_with_all(snapshot, filters.terms, filters.since, filters.until)
        seqs = seqs[:: -1 if backwards else 1]
        page = seqs[:_FIRST_PAGE].tolist()
        rows = episodes.by_seq(snapshot, page)
    while True:
        yield from (rows[seq].record(context.calendar) for seq in page if seq in rows)
        seqs = seqs[len(page) :]
        if not (page := seqs[: min(4 * len(page), _PAGE)].tolist()):
            return
        with context.read() as snapshot:
            rows = episodes.by_seq(snapshot, page)
