"""`db.self_model`: what a namespace has learned, attended to, and become."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from agidb._base import arguments
from agidb._base.instants import DAY, LATEST
from agidb._base.keywords import checked_member, strict_keywords
from agidb._context import Context
from agidb._encode.signer import PREFIX_BITS
from agidb._floors.lookup import found_episode
from agidb._kernel import algebra, symbols
from agidb._store.store import Snapshot
from agidb._store.tables import events, statements, traces
from agidb._store.tables.deferred import forgettings
from agidb.errors import NotFoundError
from agidb.types.episodes import When
from agidb.types.recall import AttentionTrace
from agidb.types.self_model import EventKind, LearningEvent, SelfState

Counts = NDArray[np.float64]

_HALF_LIFE = 30 * DAY
_BITS = 8192
_AT_ONCE = 4096
_SUMMARY_CHARACTERS = 200


def what_was_learned(
    context: Context, since: object, until: object, kinds: object, after: object, limit: object
) -> list[LearningEvent]:
    period = context.calendar.period("since", since, "until", until)
    cursor = 0 if after is None else arguments.checked_count("after", after, 0, LATEST)
    most = -1 if limit is None else arguments.checked_count("limit", limit, 1, LATEST)
    chosen = [
        checked_member("kinds", one, EventKind) for one in arguments.checked_lines("kinds", kinds)
    ]
    with context.read() as snapshot:
        wanted = None if kinds is None else chosen
        rows = events.between(snapshot, period, cursor, wanted, most, _SUMMARY_CHARACTERS)
    moments = {at: context.calendar.moment(at) for at in {row.at for row in rows}}
    kind_of = {kind.value: kind for kind in EventKind}
    return [
        LearningEvent(seq, kind_of[kind], moments[at], namespace, id, summary.rstrip())
        for seq, kind, at, namespace, id, summary in rows
    ]


def attention_trace(context: Context, id: object) -> AttentionTrace:
    id = arguments.checked_label("id", id)
    with context.read() as snapshot:
        waiting = context.deferred.traces.valid(forgettings(snapshot))
        if trace := waiting.get(id) or traces.by_id(snapshot, id, context.calendar):
            return trace
    raise NotFoundError(
        f"there is no trace {id!r}; recall(trace=True) makes one, and {traces.KEPT:,} are kept"
    )


class SelfModel:
    """The self-vector: a bundle of every consolidated episode, whose weight halves in 30 days.

    It is worked out from their signatures when asked for, so it holds nothing that was unlearned.
    """

    def __init__(self, context: Context) -> None:
        self._context = context

    @strict_keywords
    def vector(
        self, *, known_at: When | None = None, without: Iterable[str] = ()
    ) -> NDArray[np.uint8]:
        """Return the self-vector, as a hypervector that `agidb.hdc` takes.

        Args:
            known_at: Answer from what the store knew at this time. Default: now.
            without: The ids of episodes to leave out, as if they had never been stored.
        """
        known = self._context.calendar.optional("known_at", known_at, LATEST)
        ids = [without] if isinstance(without, str) else without
        left_out = {arguments.checked_label("an id", id) for id in ids}
        total = np.zeros(PREFIX_BITS)
        with self._context.read_own(signatures=True) as snapshot:
            for id in left_out:
                found_episode(snapshot, id)
            for _, _, total in _totals(snapshot, known, left_out):  # noqa: B007
                pass
        return _widened(total)

    def history(self) -> list[SelfState]:
        """Return the state after each consolidation that saw anything new, oldest first."""
        states: list[SelfState] = []
        before = _widened(np.zeros(PREFIX_BITS))
        with self._context.read_own(signatures=True) as snapshot:
            for at, count, total in _totals(snapshot, LATEST, set()):
                vector = _widened(total)
                drift = int(algebra.distances(before, vector[np.newaxis])[0]) / (_BITS / 2)
                moment = self._context.calendar.moment(at)
                states.append(SelfState(moment, vector.tobytes(), count, drift))
                before = vector
        return states

    def cursor(self) -> int:
        """Return a cursor for `what_did_i_learn(after=...)`, to hear only of later changes."""
        with self._context.read() as snapshot:
            return events.latest(snapshot)


def _totals(
    snapshot: Snapshot, known_at: int, left_out: set[str]
) -> Iterator[tuple[int, int, Counts]]:
    """Yield each consolidation's time, its number of episodes, and each bit's votes so far."""
    kept = (row for row in statements.seen(snapshot, known_at) if row[1] not in left_out)
    total: Counts = np.zeros(PREFIX_BITS)
    last = None
    for at, rows in groupby(kept, itemgetter(0)):
        ones, count = np.zeros(PREFIX_BITS, np.int64), 0
        while slots := [slot for _, _, slot in islice(rows, _AT_ONCE)]:
            prefixes = snapshot.slots.prefixes(np.array(slots, np.uint32))
            ones += np.unpackbits(prefixes, axis=1).sum(axis=0, dtype=np.uint16)
            count += len(slots)
        kept_share = 0.0 if last is None else 0.5 ** ((at - last) / _HALF_LIFE)
        total = total * kept_share + (2.0 * ones - count)
        last = at
        yield at, count, total


def _widened(votes: Counts) -> NDArray[np.uint8]:
    """Return the signs of eight fixed rotations, so that distance still follows the angle."""
    noise = np.unpackbits(symbols.symbol("self")).reshape(-1, PREFIX_BITS)
    if not votes.any():
        return np.packbits(noise)
    spectrum = np.fft.fft(np.where(noise, votes, -votes))
    return np.packbits(spectrum.real > spectrum.imag)
