"""`db.facts`: finding facts, their history, and taking them back."""

from collections.abc import Iterable
from dataclasses import replace

from agidb._arguments import values
from agidb._arguments.keywords import strict_keywords
from agidb._arguments.moments import LATEST
from agidb._context import Context
from agidb._facts.records import as_facts
from agidb._facts.timeline import NOW_KNOWN, Span, Timeline
from agidb._facts.vocabulary import Vocabulary
from agidb._floors.episodic import Episodic, append_one, found_episode
from agidb._store import claims, extractions
from agidb._store.claims import ClaimRow
from agidb._store.store import Snapshot
from agidb.errors import ConflictError, InputError, NotFoundError
from agidb.types.extraction import Predicate
from agidb.types.facts import Changes, Fact
from agidb.types.records import When


class Facts:
    def __init__(self, context: Context, vocabulary: Vocabulary, episodic: Episodic) -> None:
        self._context, self._vocabulary, self._episodic = context, vocabulary, episodic

    @strict_keywords
    def find(
        self,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        *,
        as_of: When | None = None,
        known_at: When | None = None,
    ) -> list[Fact]:
        """The facts that fit a pattern and hold at `as_of`, negated ones included."""
        calendar = self._context.calendar
        known = calendar.optional("known_at", known_at, NOW_KNOWN)
        instant = calendar.optional("as_of", as_of, min(known, calendar.now()))
        with self._context.read() as snapshot:
            timeline = self._timeline(snapshot, known)
            spans = timeline.spans(matching(timeline, subject, predicate, object))
            return self._facts(timeline, [span for span in spans if span.covers(instant)])

    @strict_keywords
    def history(
        self, subject: str, predicate: str | None = None, *, known_at: When | None = None
    ) -> list[Fact]:
        """Every fact of a subject in order of valid time, with those that were taken back.

        `subject` may also be a fact's id, for the history of that fact's subject and predicate.
        """
        known = self._context.calendar.optional("known_at", known_at, NOW_KNOWN)
        with self._context.read() as snapshot:
            timeline = self._timeline(snapshot, known)
            if claim := claims.by_id(snapshot, values.checked_label("subject", subject)):
                rows = timeline.of_subject(claim.subject_key, claim.relation)
            else:
                rows = matching(timeline, subject, predicate, None)
            taken_back = [_as_stated(row) for row in rows if row.known_to <= known]
            spans = sorted(taken_back + timeline.spans(rows), key=lambda span: span.start)
            return self._facts(timeline, spans)

    def get(self, id: str) -> Fact:
        """Over its first period, if it has held more than once."""
        with self._context.read() as snapshot:
            timeline = self._timeline(snapshot)
            return self._facts(timeline, [_span_of(timeline, _found(snapshot, id))])[0]

    def changes(self, episode_id: str) -> Changes:
        """What an episode stated, which facts it ended, and which it is in conflict with."""
        with self._context.read() as snapshot:
            episode = found_episode(snapshot, values.checked_label("episode_id", episode_id))
            timeline = self._timeline(snapshot)
            own = timeline.known(claims.of_episodes(snapshot, [episode.seq]))
            subjects = {timeline.names.root(claim.subject_key) for claim in own}
            rows = [row for subject in subjects for row in timeline.of_subject(subject)]
            if episode.supersedes:
                replaced = found_episode(snapshot, episode.supersedes).seq
                rows += claims.of_episodes(snapshot, [replaced])
            stated, superseded, conflicts = [], [], []
            for span in timeline.spans(rows):
                if any(claim.episode == episode.seq for claim in span.claims):
                    stated.append(span)
                elif (
                    episode.supersedes
                    and span.end == episode.at
                    and span.claims[0].episode == replaced
                ):
                    superseded.append(span)
                elif effect := _effect(timeline, own, span):
                    (superseded if effect == "ends" else conflicts).append(span)
            return Changes(
                *(tuple(self._facts(timeline, spans)) for spans in (stated, superseded, conflicts)),
                extraction_error=extractions.failure(snapshot, episode.seq),
            )  # type: ignore[call-arg, misc]

    @strict_keywords
    def retract(self, id: str, *, reason: str) -> None:
        """It was never true. `known_at` still shows it, and what it had ended holds again."""
        reason = values.checked_label("reason", reason)
        with self._context.write() as transaction:
            span = self._retractable(transaction, id)
            claims.close(transaction, [claim.seq for claim in span.claims], reason)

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
        """Retract a fact and state it rightly, in an episode of its own. Returns the new fact's id."""
        reason = values.checked_label("reason", reason)
        given = {"object": object, "valid_from": valid_from, "valid_to": valid_to}
        changed = {name: value for name, value in given.items() if value is not None}
        if not changed:
            raise InputError("nothing to correct; pass object, valid_from or valid_to, or retract")
        with self._context.read_own() as snapshot:
            first = self._retractable(snapshot, id).claims[0]
            (wrong,) = self._facts(self._timeline(snapshot), [_as_stated(first)])
        right = replace(wrong, **changed)  # type: ignore[arg-type]
        values.checked_label("object", right.object or "any")
        item = {"text": f"Correction: {right} ({reason})", "facts": [right]}
        prepared = self._episodic.prepare(
            {**item, "at": self._context.calendar.moment(first.said_at)}
        )
        with self._context.write() as transaction:
            span = self._retractable(transaction, id)
            claims.close(transaction, [claim.seq for claim in span.claims], reason)
            seq, _ = append_one(transaction, prepared)
            return claims.of_episodes(transaction, [seq])[0].id

    @strict_keywords
    def register_predicate(
        self,
        name: str,
        *,
        single_valued: bool = False,
        wordings: Iterable[str] = (),
        ended_by_not: Iterable[str] = (),
    ) -> None:
        """Teach this namespace a predicate, or redefine one. It applies to stored facts too."""
        predicate = Predicate(
            values.checked_label("name", name),
            bool(single_valued),
            _lines("wordings", wordings),
            _lines("ended_by_not", ended_by_not),
        )
        with self._context.write() as transaction:
            claims.register(transaction, predicate)
            ontology = self._vocabulary.ontology(transaction)
            relations = {word: ontology.resolve(word).name for word in claims.wordings(transaction)}
            claims.set_relations(transaction, relations)

    def predicates(self) -> tuple[Predicate, ...]:
        with self._context.read() as snapshot:
            return self._vocabulary.ontology(snapshot).predicates

    def _timeline(self, snapshot: Snapshot, known_at: int = NOW_KNOWN) -> Timeline:
        return Timeline(snapshot, self._vocabulary.ontology(snapshot), self._context.user, known_at)

    def _facts(self, timeline: Timeline, spans: list[Span]) -> list[Fact]:
        return as_facts(timeline.snapshot, spans, self._context.calendar, timeline.known_at)

    def _retractable(self, snapshot: Snapshot, id: str) -> Span:
        claim = _found(snapshot, id)
        if claim.known_to != LATEST:
            raise ConflictError(f"{id} is already taken back; see facts.history for what holds")
        return _span_of(self._timeline(snapshot), claim)


def matching(
    timeline: Timeline, subject: object, predicate: object, target: object
) -> list[ClaimRow]:
    subject = values.optional_label("subject", subject)
    predicate = values.optional_label("predicate", predicate)
    target = values.optional_label("object", target)
    names = timeline.names
    relation = predicate and timeline.ontology.resolve(predicate).name
    if subject:
        rows = timeline.of_subject(names.key(subject), relation)
    elif target:
        rows = timeline.of_object(names.key(target))
    else:
        rows = claims.of_relation(timeline.snapshot, relation)
    return [
        row
        for row in rows
        if relation in (None, row.relation)
        and (not target or names.root(row.object_key) == names.key(target))
    ]


def _found(snapshot: Snapshot, id: str) -> ClaimRow:
    if claim := claims.by_id(snapshot, values.checked_label("id", id)):
        return claim
    raise NotFoundError(f"there is no fact {id!r}; check the id and the namespace")


def _as_stated(claim: ClaimRow) -> Span:
    return Span([claim], claim.valid_from, claim.valid_to)


def _span_of(timeline: Timeline, claim: ClaimRow) -> Span:
    rows = timeline.of_subject(claim.subject_key, claim.relation)
    same = [row for row in rows if timeline.value(row) == timeline.value(claim)]
    return next((span for span in timeline.spans(same) if claim in span.claims), _as_stated(claim))


def _effect(timeline: Timeline, claims: list[ClaimRow], span: Span) -> str | None:
    other, root = span.claims[0], timeline.names.root
    for claim in claims:
        if root(claim.subject_key) != root(other.subject_key):
            continue
        if claim > other and timeline.contradicts(claim, other):
            if claim.valid_from <= other.valid_from < claim.valid_to:
                return "conflicts"
            if span.end == claim.valid_from:
                return "ends"
        elif other > claim and timeline.contradicts(other, claim) and span.covers(claim.valid_from):
            return "conflicts"
    return None


def _lines(name: str, given: Iterable[str]) -> tuple[str, ...]:
    if isinstance(given, str):
        raise InputError(f"{name} must be a list of strings, not one string")
    return tuple(" ".join(values.checked_label(name, line).split()) for line in given)
