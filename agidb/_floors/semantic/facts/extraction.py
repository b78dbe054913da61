"""From an episode to stored claims, concepts and stated beliefs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agidb._base import arguments
from agidb._base.english import word_set
from agidb._base.instants import LATEST, Calendar, bounds_of, instant_of
from agidb._context import USER, Context
from agidb._floors.episodic.drafts import checked_claim
from agidb._floors.semantic.facts.aliases import PERSON
from agidb._floors.semantic.facts.replacement import implied_denials
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._language.name_keys import acronym, first_name, head_term, name_key
from agidb._language.ontology import Ontology
from agidb._language.parser.extractor import BuiltinExtractor, IsOwn
from agidb._store.store import Transaction
from agidb._store.tables import beliefs, claims, concepts, extractions
from agidb._store.tables.claims import IMPLIED, NewClaim
from agidb._store.tables.concepts import Alias, AliasKind, Mention
from agidb.errors import ExtractorError
from agidb.types.extraction import Claim, Entity, Extraction, Extractor, Period, Utterance

CALLER = claims.CALLER

# Only a person does these, so their subject's first name may stand for them.
_PERSONAL = word_set(
    """allergic_to born_in comes_from dating likes lives_in manager married_to met owes prefers
    recommends speaks studies_at works_as works_at works_on"""
)


@dataclass(frozen=True, slots=True)
class Extracted:
    """The claims, entities and beliefs of one episode, or why extraction failed."""

    extractor: str
    claims: tuple[NewClaim, ...] = ()
    found: Extraction = field(default_factory=Extraction)
    error: str | None = None


class ClaimExtractor:
    """Runs an extractor and keys its claims, outside the write lock since it may be slow."""

    def __init__(
        self,
        context: Context,
        choice: Extractor | str | None,
        ontology: Ontology,
        is_own: IsOwn | None = None,
    ) -> None:
        self._context, self._ontology = context, ontology
        self._extractor = BuiltinExtractor(ontology, is_own) if isinstance(choice, str) else choice

    def extract(
        self,
        text: str,
        at: int,
        speaker: str | None,
        given: Sequence[Claim] | None,
        periods: Sequence[Period],
    ) -> Extracted:
        """Extract from one text. Facts that the caller gives stand in for the extractor's."""
        calendar, person = self._context.calendar, self._context.first_person(speaker)
        speaking = (Entity(person, PERSON),) if speaker else ()
        if given is not None or self._extractor is None:
            stated = tuple(self._new_claim(claim, CALLER, at, person) for claim in given or ())
            return Extracted(CALLER, stated, Extraction(entities=speaking))
        try:
            found = self._extractor.extract(Utterance(text, calendar.moment(at), person))
            checked = _checked_claims(found, calendar)
        except Exception as error:  # whatever a user's extractor does, the text is kept
            reason = f"{self._extractor.name}: {type(error).__name__}: {error}"
            return Extracted(self._extractor.name, error=reason.encode(errors="replace").decode())
        name = self._extractor.name
        stated = tuple(self._new_claim(claim, name, at, person, periods) for claim in checked)
        named = Extraction((), (*speaking, *found.entities), tuple(found.beliefs))
        return Extracted(name, (*stated, *implied_denials(text, stated)), named)

    def _new_claim(
        self, claim: Claim, extractor: str, at: int, person: str, periods: Sequence[Period] = ()
    ) -> NewClaim:
        pronouns = {"I": person, "i": person, "me": person, USER: self._context.user}
        subject = pronouns.get(claim.subject, claim.subject)
        target = person if claim.object == "me" else claim.object
        start = instant_of(claim.valid_from) if claim.valid_from else at
        end = instant_of(claim.valid_to) if claim.valid_to else LATEST
        negated = claim.negated
        if end <= start:  # "until 2019" tells only that it has been false since
            start, end, negated = end, LATEST, not negated
        object_key = name_key(target)
        return NewClaim(
            subject=subject,
            predicate=claim.predicate,
            object=target,
            subject_key=name_key(subject),
            relation=self._ontology.resolve(claim.predicate).name,
            object_key=object_key,
            head=head_term(object_key),
            negated=negated,
            confidence=claim.confidence,
            said_at=at,
            valid_from=start,
            valid_to=end,
            precedence=_precedence(start, end, at, periods),
            extractor=extractor,
        )


def _precedence(start: int, end: int, said_at: int, periods: Sequence[Period]) -> int:
    """Return when a claim ranks: "I moved last month" overrules what was said mid-month."""
    if start < said_at:
        for first, last in map(bounds_of, periods[:64]):
            if first == start and last < end == LATEST:
                return min(last - 1, said_at, start + claims.MAX_VAGUENESS)
    return start


def _checked_claims(found: object, calendar: Calendar) -> list[Claim]:
    if not isinstance(found, Extraction):
        raise ExtractorError(f"extract returned {type(found).__name__}, not an Extraction")
    for entity in found.entities:
        arguments.checked_label("an entity's name", entity.name)
        arguments.optional_label("an entity's type", entity.type)
    for belief in found.beliefs:
        arguments.checked_label("a belief's holder", belief.holder)
        arguments.checked_text("a belief's claim", belief.claim, arguments.MAX_TEXT_BYTES)
        arguments.checked_share("a belief's confidence", belief.confidence)
    return [checked_claim(claim, calendar) for claim in found.claims]


class ClaimWriter:
    """Writes extracted claims, concepts and beliefs in one transaction."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._noted: set[tuple[str, str | None]] = set()

    def record(self, episode: int, extracted: Extracted) -> None:
        transaction = self._transaction
        if extracted.error:
            extractions.record_failure(transaction, episode, extracted.error)
        named = [(entity.name, entity.type) for entity in extracted.found.entities]
        for claim in dict.fromkeys(extracted.claims):
            claims.insert(transaction, episode, claim)
            if claim.extractor == IMPLIED:
                continue
            named.append((claim.subject, PERSON if claim.relation in _PERSONAL else None))
            if claim.object:
                named.append((claim.object, None))
        self._mention(episode, named)
        for belief in extracted.found.beliefs:
            beliefs.add_stated(transaction, episode, belief, extracted.extractor)

    def note_concept(self, name: str, type: str | None) -> None:
        """Store a concept that a caller names, outside any episode."""
        self._mention(None, [(name, type)])

    def replay(self, mention: Mention) -> None:
        """Store a mention that another store made."""
        is_decisive = bool(mention.name) and self._is_decisive(mention)
        if mention.episode is None and mention.type:
            concepts.set_type(self._transaction, mention.key, mention.type)
            is_decisive = True
        concepts.add_mentions(self._transaction, [(mention, is_decisive)])

    def _mention(self, episode: int | None, named: list[tuple[str, str | None]]) -> None:
        mentions: dict[str, Mention] = {}
        for name, type in named:
            key = name_key(name)
            if key not in mentions:
                mentions[key] = Mention(key, episode, name, type, self._transaction.now)
            elif type and not mentions[key].type:
                mentions[key] = mentions[key]._replace(type=type)
        concepts.add_mentions(
            self._transaction, [(one, self._is_decisive(one)) for one in mentions.values()]
        )

    def _is_decisive(self, mention: Mention) -> bool:
        if (mention.key, mention.type) in self._noted:
            return False
        self._noted.add((mention.key, mention.type))
        return _note(self._transaction, mention)


def derive_concepts(transaction: Transaction, keys: Sequence[str]) -> None:
    """Make these concepts, and their guessed aliases, what their present mentions say."""
    mentions = concepts.clear(transaction, keys)
    for mention in mentions:
        if mention.name:
            _note(transaction, mention)
    for mention in mentions:
        if mention.episode is None and mention.type:
            concepts.set_type(transaction, mention.key, mention.type)


def resolve_predicates(transaction: Transaction, vocabulary: Vocabulary) -> None:
    """Resolve the stored wordings again, after the registered predicates have changed."""
    ontology = vocabulary.ontology(transaction)
    relations = {word: ontology.resolve(word).name for word in claims.wordings(transaction)}
    claims.set_relations(transaction, relations)


def _note(transaction: Transaction, mention: Mention) -> bool:
    """Store a mention, and return whether its concept is new or has gained a type."""
    if not concepts.note(transaction, mention):
        return False
    if guess := guessed_alias(mention.key, mention.name or "", mention.type):
        concepts.add_alias(transaction, guess, mention.known_from)
    return True


def guessed_alias(key: str, name: str, type: str | None) -> Alias | None:
    short = first_name(name) if type == PERSON else acronym(name)
    kind: AliasKind = "first name" if type == PERSON else "acronym"
    return Alias(name_key(short), key, short, kind) if short else None
