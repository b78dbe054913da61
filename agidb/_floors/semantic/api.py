"""`db.semantic`: what consolidation has drawn from many episodes."""

from collections import defaultdict

from agidb._base import arguments
from agidb._base.keywords import strict_keywords
from agidb._context import Context
from agidb._floors.semantic import atoms
from agidb._floors.semantic.facts.aliases import Names
from agidb._floors.semantic.facts.timeline import NOW_KNOWN
from agidb._store.tables import episodes, statements
from agidb.errors import NotFoundError
from agidb.types.records import When
from agidb.types.semantic import Atom, Link


class Semantic:
    def __init__(self, context: Context) -> None:
        self._context = context

    @strict_keywords
    def atoms(self, *, known_at: When | None = None) -> list[Atom]:
        """The most often said first."""
        calendar = self._context.calendar
        known = calendar.optional("known_at", known_at, NOW_KNOWN)
        with self._context.read() as snapshot:
            clusters = statements.clusters_of_size(snapshot, atoms.EPISODES_FOR_AN_ATOM, known)
            found = atoms.atoms_of(snapshot, clusters, known, calendar)
        return sorted(found, key=lambda atom: -atom.evidence_count)

    def get(self, id: str) -> Atom:
        id = arguments.checked_label("id", id)
        with self._context.read() as snapshot:
            first = episodes.by_id(snapshot, atoms.episode_id(id))
            clusters = [first.seq] if first and id.startswith("atom_") else []
            for atom in atoms.atoms_of(snapshot, clusters, NOW_KNOWN, self._context.calendar):
                return atom
        raise NotFoundError(f"there is no atom {id!r}; semantic.atoms() lists them")

    @strict_keywords
    def links(self, name: str, *, known_at: When | None = None) -> list[Link]:
        """The concepts that consolidated episodes name together with this one, commonest first."""
        context, name = self._context, arguments.checked_label("name", name)
        known = context.calendar.optional("known_at", known_at, NOW_KNOWN)
        with context.read() as snapshot:
            names = Names(snapshot, known, context.user)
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
