"""`db.semantic`: atoms, which are large enough clusters of paraphrases, and concepts' links."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from agidb._base import arguments
from agidb._base.instants import Calendar
from agidb._base.keywords import strict_keywords
from agidb._context import Context
from agidb._floors.semantic.facts.aliases import ConceptNames
from agidb._floors.semantic.facts.timeline import NOW_KNOWN
from agidb._kernel.slots import Scope
from agidb._store.store import Snapshot
from agidb._store.tables import episodes, statements
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.statements import Member
from agidb.errors import NotFoundError
from agidb.types.episodes import When
from agidb.types.semantic import Atom, Link

EPISODES_FOR_AN_ATOM = 3
EVERY = 1 << 32


class Semantic:
    """What consolidation has found: things said repeatedly, and concepts named together."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @strict_keywords
    def atoms(self, *, known_at: When | None = None) -> list[Atom]:
        """Return the atoms, the most often said first.

        Args:
            known_at: Answer from what the store knew at this time. Default: now.
        """
        calendar = self._context.calendar
        known = calendar.optional("known_at", known_at, NOW_KNOWN)
        with self._context.read() as snapshot:
            clusters = statements.clusters_of_size(snapshot, EPISODES_FOR_AN_ATOM, known)
            found = atoms_of(snapshot, clusters, known, calendar)
        return sorted(found, key=lambda atom: -atom.evidence_count)

    def get(self, id: str) -> Atom:
        """Return an atom by its id.

        Args:
            id: The atom's id.
        """
        id = arguments.checked_label("id", id)
        with self._context.read() as snapshot:
            first = episodes.by_id(snapshot, episode_id(id))
            clusters = [first.seq] if first and id.startswith("atom_") else []
            for atom in atoms_of(snapshot, clusters, NOW_KNOWN, self._context.calendar):
                return atom
        raise NotFoundError(f"there is no atom {id!r}; semantic.atoms() lists them")

    @strict_keywords
    def links(self, name: str, *, known_at: When | None = None) -> list[Link]:
        """Return the concepts that consolidated episodes name with this one, commonest first.

        Args:
            name: A concept's name or alias.
            known_at: Answer from what the store knew at this time. Default: now.
        """
        context, name = self._context, arguments.checked_label("name", name)
        known = context.calendar.optional("known_at", known_at, NOW_KNOWN)
        with context.read() as snapshot:
            names = ConceptNames(snapshot, known, context.user)
            own = names.key(name)
            shared: dict[str, set[int]] = defaultdict(set)
            for key, episode in statements.named_with(snapshot, names.group(own), known):
                shared[names.root(key)].add(episode)
            found = [
                Link(concept.name, len(seqs))
                for key, seqs in shared.items()
                if key != own and (concept := names.concept(key))
            ]
        return sorted(found, key=lambda link: (-link.episodes, link.name))


def atom_id(episode_id: str) -> str:
    """Return an atom's id. It comes from its earliest episode's, so it needs no row of its own."""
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
    """Return these clusters' atoms. With a scope, each is made only of the episodes it admits."""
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
