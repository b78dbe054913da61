"""`db.media`: a multimodal episode as one hypervector, and reading its parts back out."""

from collections.abc import Iterator
from datetime import date
from heapq import nlargest

import numpy as np

from agidb._base import arguments
from agidb._base.keywords import checked_member, strict_keywords
from agidb._base.vectors import checked_hypervector
from agidb._context import Context
from agidb._encode.media import hypervectors
from agidb._encode.media.hypervectors import BYTES, Bits
from agidb._floors.beliefs import confidence
from agidb._floors.lookup import found_episode
from agidb._floors.record_cache import RecordCache
from agidb._floors.record_search import PREFIX_BYTES, RELEVANT, Probe, rows_of
from agidb._kernel import algebra, symbols
from agidb._store.kinds import BELIEF, GOAL
from agidb._store.store import Snapshot
from agidb._store.tables import media, records
from agidb._store.tables.episodes import EpisodeRow
from agidb.errors import InputError
from agidb.types.media import Filler, Role

_ABOVE_CHANCE = 0.06  # over five deviations of two unrelated hypervectors


class Bindings:
    """The hypervectors of episodes with media, in which each part is bound to a role.

    They are built on demand, so they hold nothing that was unlearned.
    """

    def __init__(self, context: Context, record_cache: RecordCache) -> None:
        self._context, self._record_cache = context, record_cache

    def fillers(self, id: str) -> dict[Role, Bits]:
        """Return the signature in each role that an episode with media has.

        The goal and the belief are those nearest to its text when it was stored.

        Args:
            id: The id of an episode with media.
        """
        with self._context.read(signatures=True) as snapshot:
            row = found_episode(snapshot, arguments.checked_label("id", id))
            if not row.media:
                raise InputError(f"{id} has no media; use an id that observe_multimodal gave")
            percepts = media.percepts_of(snapshot, row.seq)
            found = {
                Role(role): hypervectors.rows_of(one.signatures)[0]
                for role, one in percepts.items()
            }
            found |= self._nearest_goal_and_belief(snapshot, row)
        found[Role.TIME] = _of_day(self._context.calendar.moment(row.at).date())
        return {role: found[role].copy() for role in Role if role in found}

    def signature(self, id: str) -> Bits:
        """Return an episode's hypervector: the majority of its fillers, each bound to its role.

        Args:
            id: The id of an episode with media.
        """
        return hypervectors.bound({role.value: one for role, one in self.fillers(id).items()})

    @strict_keywords
    def unbind(self, signature: Bits, role: Role | str, *, k: int = 1) -> list[Filler]:
        """Return the stored things that a signature holds in a role, best first, if any.

        Args:
            signature: A hypervector, as `signature` returns it.
            role: The role to read.
            k: The most fillers to return.
        """
        role, k = checked_member("role", role, Role), arguments.checked_count("k", k, 1)
        noisy = algebra.bind(
            checked_hypervector("signature", signature), hypervectors.role_vector(role)
        )
        with self._context.read() as snapshot:
            scored = (
                (float(hypervectors.similarities(noisy, one[np.newaxis])[0]), key)
                for key, one in self._candidates(snapshot, role)
            )
            best = [pair for pair in nlargest(k, scored) if pair[0] >= _ABOVE_CHANCE]
            table = "records" if role in (Role.GOAL, Role.BELIEF) else "episodes"
            ids = media.ids_of(snapshot, table, [key for _, key in best])
        if role is Role.TIME:
            return [Filler(date.fromordinal(day), similarity) for similarity, day in best]
        return [Filler(ids[seq], similarity) for similarity, seq in best]

    def _candidates(self, snapshot: Snapshot, role: Role) -> Iterator[tuple[int, Bits]]:
        """Yield each possible filler of a role, with its seq or its day's ordinal."""
        if role is Role.TIME:
            moment = self._context.calendar.moment
            days = {moment(at).date() for at in media.times_said(snapshot)}
            yield from ((day.toordinal(), _of_day(day)) for day in days)
        elif role in (Role.GOAL, Role.BELIEF):
            index = self._record_cache.of(snapshot).indexes.of(role)
            for (record, first, passage), prefix in zip(index.places, index.prefixes, strict=True):
                if record == first and not passage:
                    yield int(record), _widened(prefix)
        else:
            for seq, _, _, signatures in media.in_role(snapshot, role):
                yield seq, hypervectors.rows_of(signatures)[0]

    def _nearest_goal_and_belief(self, snapshot: Snapshot, row: EpisodeRow) -> dict[Role, Bits]:
        cached, calendar = self._record_cache.of(snapshot), self._context.calendar
        prefixes, details = snapshot.slots.signatures(np.array([row.first_slot], np.uint32))
        probe = Probe.of(prefixes.tobytes(), details.tobytes())
        active = {goal.seq for goal in cached.active_goals(snapshot, row.recorded_at)}
        among = np.flatnonzero(np.isin(cached.indexes.of(GOAL.name).places[:, 1], list(active)))
        goals = cached.indexes.of(GOAL.name).search(snapshot, probe, among) if active else []
        near = cached.indexes.of(BELIEF.name).search(snapshot, probe)
        held = confidence.held(snapshot, [hit.first for hit in near], row.recorded_at, calendar)
        standing = {seq for seq, belief in held.items() if not belief.withdrawn}
        beliefs = [hit for hit in near if hit.first in standing and hit.relevance >= RELEVANT]
        found = {}
        for role, hits in ((Role.GOAL, goals), (Role.BELIEF, beliefs)):
            if hits and (signed_text := records.signed_text_of(snapshot, hits[0].first)):
                found[role] = _widened(rows_of(signed_text.prefixes, PREFIX_BYTES)[0])
        return found


def _widened(prefix: Bits) -> Bits:
    """Tile a prefix to full width.

    Similarities stay, and unbinding gives each copy its own noise.
    """
    return np.tile(prefix, BYTES // len(prefix))


def _of_day(day: date) -> Bits:
    """Return a day's hypervector. Days of one month are somewhat alike, and of one year less so."""
    names = (day.isoformat()[:length] for length in (4, 7, 10))
    return symbols.bundle(np.stack([symbols.symbol(f"\0time {name}") for name in names]))
