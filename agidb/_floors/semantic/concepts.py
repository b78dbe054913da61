"""`db.concepts`: the people and things that facts are about, and their names."""

from agidb._base import arguments
from agidb._base.keywords import strict_keywords
from agidb._base.masking import warning_once
from agidb._context import Context
from agidb._floors.semantic.facts.aliases import ConceptNames
from agidb._floors.semantic.facts.extraction import ClaimWriter
from agidb._floors.semantic.facts.timeline import NOW_KNOWN
from agidb._language.name_keys import name_key
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import concepts, events
from agidb._store.tables.concepts import Alias, Mention
from agidb.errors import InputError, NotFoundError
from agidb.types.episodes import When
from agidb.types.facts import Concept
from agidb.types.self_model import EventKind


class Concepts:
    """The people and things that facts are about, and their names."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @strict_keywords
    def get(self, name: str, *, known_at: When | None = None) -> Concept:
        """Return the concept that a name or an alias stands for.

        Args:
            name: A name or an alias. Case, accents, dots and a leading article do not matter.
            known_at: Answer from what the store knew at this time. Default: now.

        Raises:
            NotFoundError: No concept has this name.
        """
        name = self._context.masking.quiet.label(name)
        known = self._context.calendar.optional("known_at", known_at, NOW_KNOWN)
        with self._context.read() as snapshot:
            return _found(ConceptNames(snapshot, known, self._context.user), name)

    def all(self) -> list[Concept]:
        """Return every concept."""
        with self._context.read() as snapshot:
            names = self._names(snapshot)
            roots = dict.fromkeys(names.root(name_key(name)) for name in concepts.names(snapshot))
            return [concept for root in roots if (concept := names.concept(root))]

    @warning_once()
    def set_type(self, name: str, type: str) -> None:
        """Say what kind of thing a concept is. The concept is created if it is new.

        Args:
            name: The concept's name.
            type: A word such as "person".
        """
        checked = self._context.masking.checked_label
        name, type = checked("name", name), checked("type", type).lower()
        with self._context.write() as transaction:
            ClaimWriter(transaction).note_concept(name, type)
            for key in self._names(transaction).group(name_key(name)):
                concepts.set_type(transaction, key, type)
                typed = Mention(key, None, None, type, transaction.now)
                concepts.add_mentions(transaction, [(typed, True)])
            events.log(transaction, EventKind.CONCEPT_CHANGED, detail=f"{name} is a {type}")

    @warning_once()
    def add_alias(self, name: str, alias: str) -> None:
        """Make a second name stand for a concept from now on. Either name may be new.

        Args:
            name: The concept's name.
            alias: The second name.
        """
        checked = self._context.masking.checked_label
        name, alias = checked("name", name), checked("alias", alias)
        with self._context.write() as transaction:
            ClaimWriter(transaction).note_concept(name, None)
            self._join(transaction, alias, name)

    @strict_keywords
    def merge(self, name: str, into: str) -> None:
        """Merge two known concepts, so that their facts form one timeline.

        Args:
            name: The concept whose name becomes an alias.
            into: The concept that keeps its name.
        """
        name, into = map(self._context.masking.quiet.label, (name, into))
        with self._context.write() as transaction:
            names = self._names(transaction)
            for known in (name, into):
                _found(names, known)
            self._join(transaction, name, into)

    def split(self, alias: str) -> None:
        """Make an alias a concept of its own, with the facts that were stated under it.

        Args:
            alias: The alias, or the name of a concept that was merged into another.
        """
        alias = self._context.masking.quiet.label(alias)
        with self._context.write() as transaction:
            names = self._names(transaction)
            concept, key = _found(names, alias), name_key(alias)
            if names.root(key) == key:
                others = ", ".join(concept.aliases) or "it has none"
                raise InputError(
                    f"{alias!r} is no alias; split one of its aliases instead: {others}"
                )
            concepts.close_given(transaction, key)
            concepts.add_alias(transaction, Alias(key, key, alias, "apart"))
            events.log(transaction, EventKind.CONCEPT_CHANGED, detail=f"{alias} stands apart")

    def _names(self, snapshot: Snapshot) -> ConceptNames:
        return ConceptNames(snapshot, NOW_KNOWN, self._context.user)

    def _join(self, transaction: Transaction, alias: str, name: str) -> None:
        """Join two names, pinning both so that the join outlives a guess that becomes ambiguous."""
        names = self._names(transaction)
        root = names.key(name)
        joined = {names.key(alias): alias, name_key(alias): alias, name_key(name): name}
        for key, spelling in joined.items():
            if key != root and names.follow_given(key) == key:
                concepts.add_alias(transaction, Alias(key, root, spelling, "given"))
        events.log(transaction, EventKind.CONCEPT_CHANGED, detail=f"{alias} stands for {name}")


def _found(names: ConceptNames, name: str) -> Concept:
    if concept := names.concept(names.key(arguments.checked_label("name", name))):
        return concept
    raise NotFoundError(f"there is no concept {name!r}; concepts.all() lists the known ones")
