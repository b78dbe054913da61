"""Which names stand for one concept, as known at one time."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agidb._base.english import SELF_NAMES
from agidb._context import USER
from agidb._language.name_keys import head_term, name_key
from agidb._language.ontology import KIN, PARTINGS, UNWED_PARTNERS, WED_PARTNERS
from agidb._language.parser.nouns import may_describe
from agidb._language.parser.validity import GUESS
from agidb._store.store import Snapshot
from agidb._store.tables import claims, concepts
from agidb._store.tables.concepts import Alias
from agidb.types.facts import Concept

PERSON = "person"

_FEW_KEYS = 4
_MAX_KEPT = 1 << 16  # keys


class _Resolved(NamedTuple):
    """What has been looked up so far, by key. Later readers of the same commit go on from it."""

    aliases: dict[str, Sequence[Alias]]
    roots: dict[str, str]
    spellings: dict[str, dict[str, str]]
    groups: dict[str, dict[str, str]]
    subjects: dict[str, tuple[str, ...]]


class ConceptNames:
    """Resolves names to concepts.

    A user's alias always holds. A first name, acronym or "my sister" holds if unambiguous.
    """

    def __init__(self, snapshot: Snapshot, known_at: int, user: str, guessing: bool = True) -> None:
        self._snapshot, self._known_at, self._guessing = snapshot, known_at, guessing
        self._user, self._user_key = user, name_key(user)
        kept = snapshot.kept(
            ("names", known_at, user, guessing), lambda: _Resolved({}, {}, {}, {}, {})
        )
        if len(kept.aliases) > _MAX_KEPT:
            for part in kept:
                part.clear()
        self._aliases, self._roots, self._spelt, self._groups, self._subjects = kept

    def key(self, name: str) -> str:
        """Return the concept that a caller's name stands for."""
        key = name_key(name)
        return self.root(self._user_key if key in SELF_NAMES else key)

    def root(self, key: str) -> str:
        if key not in self._roots:
            named = self._aliased(key)
            self._roots[key] = self._relative(named) or named
        return self._roots[key]

    def prefetch(self, keys: Iterable[str]) -> None:
        """Read the aliases of many keys in one query, where they are about to be resolved."""
        if new := dict.fromkeys((key for key in keys if key not in self._aliases), ()):
            found: dict[str, list[Alias]] = {}
            for row in concepts.aliases(self._snapshot, "alias_key", new, self._known_at):
                found.setdefault(row.alias_key, []).append(row)
            self._aliases.update({**new, **found})

    def group(self, key: str) -> list[str]:
        """Return every key of this key's concept, the canonical one first."""
        return list(self._members(self.root(key)))

    def subjects(self, key: str) -> tuple[str, ...]:
        """Return the keys under which to look for the claims about a concept."""
        if key not in self._subjects:
            self._subjects[key] = self._stating(self.group(key))
        return self._subjects[key]

    def concept(self, key: str) -> Concept | None:
        members = self._members(self.root(key))
        stored = [concepts.find(self._snapshot, member, self._known_at) for member in members]
        if not any(stored):
            return None
        name, *aliases = [
            found[0] if found else alias
            for found, alias in zip(stored, members.values(), strict=True)
        ]
        types = [found[1] for found in stored if found and found[1]]
        return Concept(name, types[0] if types else None, tuple(aliases))

    def _stating(self, keys: list[str]) -> tuple[str, ...]:
        """Shorten a long list of a concept's keys, since most aliases are no claim's subject."""
        if len(keys) <= _FEW_KEYS:
            return tuple(keys)
        return (keys[0], *claims.subjects_among(self._snapshot, keys[1:]))

    def _members(self, root: str) -> dict[str, str]:
        """Return each key of a concept, with a spelling of it."""
        if root not in self._groups:
            members = self._spellings(root)
            for row in claims.of_heads(self._snapshot, map(head_term, members), [*KIN]):
                owners = self._spellings(self._aliased(row.subject_key))
                keys = [f"{owner} {role}" for owner in owners for role in KIN[row.relation]]
                for key in concepts.known_among(self._snapshot, keys, self._known_at):
                    if self.root(key) == root:
                        members = members | self._spellings(key)
            self._groups[root] = members
        return self._groups[root]

    def _spellings(self, root: str) -> dict[str, str]:
        """Return the keys that aliases alone join to a root, each with a spelling."""
        if root in self._spelt:
            return self._spelt[root]
        members = {root: self._user if root == self._user_key else root}
        unvisited = [root]
        while unvisited:
            rows = concepts.aliases(self._snapshot, "concept_key", unvisited, self._known_at)
            spellings = [(row.alias_key, row.alias) for row in rows]
            spellings += [(USER, USER)] * (self._user_key in unvisited)
            self.prefetch(key for key, _ in spellings)
            unvisited = []
            for key, alias in spellings:
                if key not in members and self._aliased(key) == root:
                    members[key] = alias
                    unvisited.append(key)
        self._spelt[root] = members
        return members

    def _aliased(self, key: str) -> str:
        if key != USER and not self._from(key):
            return key
        given = self.follow_given(key)
        meanings = self._guesses(given)
        return meanings.pop() if len(meanings) == 1 else given

    def _relative(self, key: str) -> str | None:
        """Resolve "user sister" to "ines", if one name is known and the role has not ended."""
        owner, _, role = key.rpartition(" ")
        if not owner or role not in KIN or any(row.kind == "apart" for row in self._from(key)):
            return None
        owners = self._stating([*self._spellings(self._aliased(USER if owner == "my" else owner))])
        enders = PARTINGS * (role in UNWED_PARTNERS + WED_PARTNERS)
        rows = [
            row
            for relation in (*KIN[role], *enders)
            for row in claims.of_subject(self._snapshot, owners, relation)
            if row.known_from <= self._known_at < row.known_to
        ]
        named = [row for row in rows if row.relation not in enders]
        sure = [row for row in named if row.confidence != GUESS or not may_describe(row.object_key)]
        names = {self._aliased(row.object_key) for row in sure or named}
        if len(names) != 1 or any(row.negated for row in rows):
            return None
        return next((name for name in names if name.rpartition(" ")[2] not in KIN), None)

    def _from(self, key: str) -> Sequence[Alias]:
        if key not in self._aliases:
            self.prefetch([key])
        return self._aliases[key]

    def follow_given(self, key: str) -> str:
        path = [self._user_key if key == USER else key]
        while given := [row.concept_key for row in self._from(path[-1]) if row.kind == "given"]:
            if given[0] in path:  # two namespaces merged the same pair in opposite directions
                return min(path[path.index(given[0]) :])
            path.append(given[0])
        return path[-1]

    def _guesses(self, key: str) -> set[str]:
        rows = self._from(key) if self._guessing else []
        if not rows or any(row.kind == "apart" for row in rows):
            return set()
        _, type = concepts.find(self._snapshot, key, self._known_at) or (key, None)
        # Paris the city is not Paris Moreau, and Sam the person is not Swiss Asset Management.
        unlikely = {None: "", PERSON: "acronym"}.get(type, "first name")
        meanings: set[str] = set()
        for row in rows:
            if row.kind != unlikely and len(meanings) < 2:
                meanings.add(self.follow_given(row.concept_key))
        return meanings
