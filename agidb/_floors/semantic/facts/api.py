"""`db.facts`: finding facts, their history, and taking them back."""

from collections.abc import Iterable
from dataclasses import fields, replace

from agidb._base import arguments
from agidb._base.instants import LATEST
from agidb._base.keywords import strict_keywords
from agidb._base.masking import Masking, warning_once
from agidb._context import Context
from agidb._floors.episodic.api import Episodic, append_one
from agidb._floors.lookup import found_episode
from agidb._floors.semantic.facts.extraction import resolve_predicates
from agidb._floors.semantic.facts.results import as_facts, effects_of
from agidb._floors.semantic.facts.structure import Keys
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, FactSpan, Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.semantic.updates.detector import UpdateDetector
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import claims, extractions
from agidb._store.tables.claims import ClaimRow
from agidb.errors import ConflictError, InputError, NotFoundError
from agidb.types.episodes import When
from agidb.types.extraction import Claim, Predicate
from agidb.types.facts import Changes, Fact


class Facts:
    """The facts that episodes state, each a subject, a predicate and an object over a period."""

    def __init__(
        self, context: Context, vocabulary: Vocabulary, episodic: Episodic, detector: UpdateDetector
    ) -> None:
        self._context, self._vocabulary, self._episodic = context, vocabulary, episodic
        self._detector = detector

    @strict_keywords
    def find(
        self,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        *,
        as_of: When | None = None,
        known_at: When | None = None,
        include_negated: bool = False,
    ) -> list[Fact]:
        """Return the facts that fit a pattern and hold at one time.

        Args:
            subject: Whom or what the fact is about. None matches any.
            predicate: The kind of fact, such as "lives_in". None matches any.
            object: The fact's value. None matches any.
            as_of: Answer as the world was at this time. Default: `known_at`, or else now.
            known_at: Answer from what the store knew at this time. Default: now.
            include_negated: Include denials, such as "does not like".
        """
        include_negated = arguments.checked_flag("include_negated", include_negated)
        calendar = self._context.calendar
        known = calendar.optional("known_at", known_at, NOW_KNOWN)
        instant = calendar.optional("as_of", as_of, min(known, calendar.now()))
        with self._context.read() as snapshot:
            timeline = self._timeline(snapshot, known)
            pattern = map(self._context.masking.quiet.label, (subject, predicate, object))
            key, relation, target = pattern_keys(timeline, *pattern)
            if key and relation and target is None and not include_negated:
                rows = timeline.candidates(key, relation, instant)
            else:
                rows = timeline.matching(key, relation, target)
            spans = timeline.spans(row for row in rows if include_negated or not row.negated)
            return self._facts(timeline, [span for span in spans if span.covers(instant)])

    @strict_keywords
    def history(
        self, subject: str, predicate: str | None = None, *, known_at: When | None = None
    ) -> list[Fact]:
        """Return every fact of a subject in order of valid time, retracted ones included.

        Args:
            subject: A name. A fact's id stands for that fact's subject and predicate.
            predicate: Keep only the facts of this kind.
            known_at: Answer from what the store knew at this time. Default: now.
        """
        known = self._context.calendar.optional("known_at", known_at, NOW_KNOWN)
        subject = self._context.masking.quiet.label(subject)
        with self._context.read() as snapshot:
            timeline = self._timeline(snapshot, known)
            if claim := claims.by_id(snapshot, arguments.checked_label("subject", subject)):
                rows = timeline.of_subject(claim.subject_key, claim.relation)
            else:
                rows = _matching(timeline, subject, predicate, None)
            taken_back = [FactSpan.as_stated(row) for row in rows if row.known_to <= known]
            spans = sorted(taken_back + timeline.spans(rows), key=lambda span: span.start)
            return self._facts(timeline, spans)

    def get(self, id: str) -> Fact:
        """Return the fact with this id, over its first period if it has held more than once.

        Args:
            id: The fact's id.
        """
        with self._context.read() as snapshot:
            timeline = self._timeline(snapshot)
            return self._facts(timeline, timeline.spans_of(_found(snapshot, id))[:1])[0]

    def changes(self, episode_id: str) -> Changes:
        """Return the facts that an episode stated, ended or conflicts with.

        Args:
            episode_id: The episode's id.
        """
        with self._context.read(signatures=True) as snapshot:
            episode = found_episode(snapshot, arguments.checked_label("episode_id", episode_id))
            timeline = self._timeline(snapshot)
            effects = effects_of(timeline, episode)
            doubted = self._detector.may_replace(timeline, episode)
            return Changes(
                stated=tuple(self._facts(timeline, effects.stated)),
                superseded=tuple(self._facts(timeline, effects.superseded)),
                conflicts=tuple(self._facts(timeline, effects.conflicts)),
                extraction_error=extractions.failure(snapshot, episode.seq),
                may_replace=tuple(row.record(self._context.calendar) for row in doubted),
            )

    @warning_once()
    @strict_keywords
    def retract(self, id: str, *, reason: str) -> None:
        """Mark a fact as never having been true.

        It stays visible to `known_at`, and whatever it had ended holds again.

        Args:
            id: The fact's id.
            reason: Why it is taken back.
        """
        reason = arguments.checked_label("reason", self._context.masking.text(reason))
        with self._context.write() as transaction:
            _take_back(transaction, self._retractable(transaction, id), reason)

    @warning_once()
    @strict_keywords
    def correct(
        self,
        id: str,
        *,
        reason: str,
        object: str | None = None,
        valid_from: When | None = None,
        valid_to: When | None = None,
    ) -> str:
        """Retract a fact, and state it again with another object or period in a new episode.

        Args:
            id: The fact's id.
            reason: Why it is corrected.
            object: The right object.
            valid_from: When it really began to hold.
            valid_to: When it really ceased to hold.

        Returns:
            The new fact's id.
        """
        reason = arguments.checked_label("reason", self._context.masking.text(reason))
        if object is None and valid_from is None and valid_to is None:
            raise InputError("nothing to correct; pass object, valid_from or valid_to, or retract")
        with self._context.read_own() as snapshot:
            first = self._retractable(snapshot, id)[0]
            (wrong,) = self._facts(self._timeline(snapshot), [FactSpan.as_stated(first)])
        object = self._context.masking.label(object, wrong.predicate)
        right = replace(wrong, object=arguments.optional_label("object", object) or wrong.object)
        period = {
            "valid_from": wrong.valid_from if valid_from is None else valid_from,
            "valid_to": wrong.valid_to if valid_to is None else valid_to,
        }
        stated = {field.name: getattr(right, field.name) for field in fields(Claim)}
        prepared = self._episodic.prepare(
            {
                "text": f"Correction: {right}",
                "at": self._context.calendar.moment(first.said_at),
                "facts": [stated | period],
            }
        )
        with self._context.write() as transaction:
            retracted = self._retractable(transaction, id)
            seq, _ = append_one(transaction, prepared)
            _take_back(transaction, retracted, reason, seq)
            return claims.of_episodes(transaction, [seq])[0].id

    @warning_once()
    @strict_keywords
    def register_predicate(
        self,
        name: str,
        *,
        single_valued: bool = False,
        wordings: Iterable[str] = (),
        ended_by_not: Iterable[str] = (),
    ) -> None:
        """Teach this namespace a predicate, or redefine one. It applies to stored facts too.

        Args:
            name: The predicate's name, such as "lives_in".
            single_valued: Whether a subject has one object at a time, so that a new one ends the
                old.
            wordings: Other ways to say it, such as "resides in".
            ended_by_not: Predicates whose negation, for the same object, ends this one too.
        """
        masking = self._context.masking
        predicate = Predicate(
            masking.checked_label("name", name),
            bool(single_valued),
            _lines("wordings", wordings, masking),
            _lines("ended_by_not", ended_by_not, masking),
        )
        with self._context.write() as transaction:
            claims.register(transaction, predicate)
            resolve_predicates(transaction, self._vocabulary)

    def predicates(self) -> tuple[Predicate, ...]:
        """Return the built-in predicates and those that were registered."""
        with self._context.read() as snapshot:
            return self._vocabulary.ontology(snapshot).predicates

    def _timeline(self, snapshot: Snapshot, known_at: int = NOW_KNOWN) -> Timeline:
        return Timeline(snapshot, self._vocabulary.ontology(snapshot), self._context.user, known_at)

    def _facts(self, timeline: Timeline, spans: list[FactSpan]) -> list[Fact]:
        return as_facts(timeline.snapshot, spans, self._context.calendar, timeline.known_at)

    def _retractable(self, snapshot: Snapshot, id: str) -> list[ClaimRow]:
        """Return the fact's claim and its restatements, earliest first."""
        claim = _found(snapshot, id)
        if claim.known_to != LATEST:
            raise ConflictError(f"{id} is already taken back; see facts.history for what holds")
        spans = self._timeline(snapshot).spans_of(claim)
        return sorted({row for span in spans for row in span.claims})


def _matching(
    timeline: Timeline, subject: object, predicate: object, target: object
) -> list[ClaimRow]:
    """Return the claims that fit a pattern as a caller words it."""
    return timeline.matching(*pattern_keys(timeline, subject, predicate, target))


def pattern_keys(timeline: Timeline, subject: object, predicate: object, target: object) -> Keys:
    subject = arguments.optional_label("subject", subject)
    predicate = arguments.optional_label("predicate", predicate)
    target = arguments.optional_label("object", target)
    return (
        subject and timeline.names.key(subject),
        predicate and timeline.ontology.resolve(predicate).name,
        target and timeline.names.key(target),
    )


def _found(snapshot: Snapshot, id: str) -> ClaimRow:
    if claim := claims.by_id(snapshot, arguments.checked_label("id", id)):
        return claim
    raise NotFoundError(f"there is no fact {id!r}; check the id and the namespace")


def _take_back(
    transaction: Transaction, wrong: list[ClaimRow], reason: str, corrected_by: int | None = None
) -> None:
    """Retract claims and the denials that they implied, so that what they replaced holds again."""
    stated = {(claim.episode, claim.subject, claim.object) for claim in wrong}
    implied = [
        row
        for row in claims.of_episodes(transaction, {claim.episode for claim in wrong})
        if row.is_implied
        and row.known_to == LATEST
        and (row.episode, row.subject, row.object) in stated
    ]
    claims.close(transaction, wrong + implied, reason, corrected_by)


def _lines(name: str, given: Iterable[str], masking: Masking) -> tuple[str, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a list of strings, not one {type(given).__name__}")
    return tuple(" ".join(masking.checked_label(name, line).split()) for line in given)
