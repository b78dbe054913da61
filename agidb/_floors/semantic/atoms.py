"""Atoms: clusters of paraphrases that are large enough."""

from collections.abc import Iterable, Sequence

import numpy as np

from agidb._base.instants import Calendar
from agidb._kernel.slots import Scope
from agidb._store.store import Snapshot
from agidb._store.tables import episodes, statements
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.statements import Member
from agidb.types.semantic import Atom

EPISODES_FOR_AN_ATOM = 3
EVERY = 1 << 32


def atom_id(episode_id: str) -> str:
    """After its earliest episode, so that it is known before the atom is, and needs no row."""
    return episode_id.replace("ep_", "atom_", 1)


def episode_id(atom_id: str) -> str:
    return atom_id.replace("atom_", "ep_", 1)


def atoms_of(
    snapshot: Snapshot,
    clusters: Iterable[int],
    known_at: int,
    calendar: Calendar,
    most_listed: int = EVERY,
    scope: Scope | None = None,
) -> list[Atom]:
    """With a scope, an atom is made only of those of its listed episodes that the scope admits."""
    found = []
    for cluster in clusters:
        members = statements.members_of_cluster(snapshot, cluster, known_at, most_listed)
        is_whole = scope is not None or len(members) < most_listed
        if scope is not None:
            slots = np.array([member.first_slot for member in members], np.uint32)
            admitted = snapshot.slots.admitted(slots, scope)
            members = [member for member, ok in zip(members, admitted, strict=True) if ok]
        if len(members) >= EPISODES_FOR_AN_ATOM:
            rows = episodes.by_seq(snapshot, {cluster, members[0].seq})
            figures = (
                _figures(members) if is_whole else statements.summary(snapshot, cluster, known_at)
            )
            found.append(_atom(rows[cluster].id, rows[members[0].seq], members, figures, calendar))
    return found


def _figures(members: Sequence[Member]) -> tuple[int, int, int, int]:
    times = [member.at for member in members]
    return len(members), len({member.witness for member in members}), min(times), max(times)


def _atom(
    first_id: str,
    shown: EpisodeRow,
    members: Sequence[Member],
    figures: tuple[int, int, int, int],
    calendar: Calendar,
) -> Atom:
    count, witnesses, first, last = figures
    return Atom(
        id=atom_id(first_id),
        text=shown.text,
        speaker=shown.speaker,
        evidence_count=count,
        independent_sources=witnesses,
        episode_ids=tuple(member.id for member in members),
        first_said=calendar.moment(first),
        last_said=calendar.moment(last),
        namespace=shown.namespace,
    )
