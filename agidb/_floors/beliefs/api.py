"""Beliefs: asserting them, revising them, and saying what is believed."""

from dataclasses import replace
from typing import NamedTuple

from agidb._base import arguments
from agidb._base.instants import LATEST
from agidb._base.masking import warning_once
from agidb._context import Context
from agidb._encode.words import terms_of
from agidb._floors.beliefs import confidence as confidences
from agidb._floors.beliefs.outdated import is_outdated
from agidb._floors.beliefs.stances import RELATED, SignedStatement, Stances, by_facts
from agidb._floors.lookup import found_episode, found_record
from agidb._floors.origins import masked_origin
from agidb._floors.record_cache import RecordCache
from agidb._floors.record_search import Probe, most_relevant, sign_text
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._language.name_keys import name_key
from agidb._store.kinds import BELIEF, BeliefRow
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import beliefs, claims, records
from agidb._store.tables.records import Origin, SignedText
from agidb.errors import ConflictError, InputError, NotFoundError
from agidb.types.beliefs import Belief, Trigger

_MAX_COMPARED = 6
_BELIEVED = 0.5
_RESTATED = 0.75  # the least likeness of a paraphrase, whatever its signature's


class _Near(NamedTuple):
    seq: int
    belief: Belief
    said: SignedStatement | None


class Beliefs:
    def __init__(
        self, context: Context, vocabulary: Vocabulary, record_cache: RecordCache, stances: Stances
    ) -> None:
        self._context, self._vocabulary = context, vocabulary
        self._record_cache, self._stances = record_cache, stances

    @warning_once()
    def hold(self, claim: object, confidence: object, evidence: object, origin: Origin) -> str:
        """Assert a belief, weaken those that it contradicts, and return its id."""
        context = self._context
        context.store.require_writable()
        text = context.masking.checked_note("claim", claim)
        origin = masked_origin(origin, context.masking)
        share = arguments.checked_share("confidence", confidence)
        cited = arguments.checked_lines("evidence", evidence)
        signed_text = sign_text(text, context.signer)
        opposed = self._opposed_by(signed_text)
        with context.write() as transaction:
            stances = _stances(transaction, cited, [])
            row = BeliefRow(text, None, Trigger.ASSERTED.value, share, len(stances), None)
            if same := self._held_already(transaction, text, origin):
                seq, id = same.seq, same.belief.id
                if share == same.belief.confidence and not (stances or same.belief.withdrawn):
                    return id
                _revise(transaction, seq, row._replace(claim=None), stances, origin)
            else:
                seq, id = records.add(transaction, BELIEF, row, origin, signed_text=signed_text)
                beliefs.cite(transaction, seq, stances)
            row = BeliefRow(None, None, Trigger.CONTRADICTED.value, None, 0, None)
            for other in opposed if share > _BELIEVED else ():
                if older := records.seq_of(transaction, BELIEF, other):  # of this namespace
                    records.add(transaction, BELIEF, row, origin, parent=older, rival=seq)
            return id

    @warning_once()
    def revise(
        self,
        id: object,
        confidence: object,
        reason: object,
        evidence: object,
        against: object,
        withdraw: object,
        origin: Origin,
    ) -> str:
        cited = (
            arguments.checked_lines("evidence", evidence),
            arguments.checked_lines("against", against),
        )
        why = self._context.masking.optional_note("reason", reason)
        origin = masked_origin(origin, self._context.masking)
        trigger, share = _revision(confidence, arguments.checked_flag("withdraw", withdraw), *cited)
        with self._context.write() as transaction:
            seq = found_record(transaction, BELIEF, id)
            own_id = records.ids_of(transaction, [seq])[seq]
            is_held = beliefs.is_plainly_held(transaction, seq)  # which reads no history
            is_withdrawn = not is_held and self._found(transaction, seq, id).withdrawn
            if is_withdrawn and trigger is not Trigger.REVISED:
                if trigger is Trigger.WITHDRAWN:
                    return own_id
                raise ConflictError(f"{id} is withdrawn; pass a confidence to hold it again")
            stances = _stances(transaction, *cited)
            row = BeliefRow(None, None, trigger.value, share, len(stances), why)
            _revise(transaction, seq, row, stances, origin)
            return own_id

    def believed(self, about: object, known_at: object, withdrawn: bool) -> list[Belief]:
        """Return the agent's beliefs and its user's stated ones, the firmest or nearest first."""
        context = self._context
        known = context.calendar.optional("known_at", known_at, NOW_KNOWN)
        about = context.masking.quiet.text(about)
        topic = (
            None
            if about is None
            else arguments.checked_text("about", about, arguments.MAX_CUE_BYTES)
        )
        probes = Probe.each_of(sign_text(topic, context.signer)) if topic else []
        with context.read() as snapshot:
            timeline = Timeline(snapshot, self._vocabulary.ontology(snapshot), context.user, known)
            user = timeline.names.key(context.user)
            own = {
                seq: claim
                for seq, claim, holder in beliefs.claims(snapshot)
                if holder is None or timeline.names.key(holder) == user
            }
            closeness = (
                self._closeness(timeline, own, topic, probes) if topic else dict.fromkeys(own, 1.0)
            )
            held = confidences.held(snapshot, list(closeness), known, context.calendar)
            held = {seq: self._as_it_stands(timeline, one) for seq, one in held.items()}
        held = confidences.distinct(held)
        ordered = sorted(held, key=lambda seq: (-closeness[seq], -held[seq].confidence, seq))
        return [held[seq] for seq in ordered if withdrawn or not held[seq].withdrawn]

    def get(self, id: str) -> Belief:
        with self._context.read() as snapshot:
            belief = self._found(snapshot, found_record(snapshot, BELIEF, id), id)
            ontology = self._vocabulary.ontology(snapshot)
            return self._as_it_stands(
                Timeline(snapshot, ontology, self._context.user, NOW_KNOWN), belief
            )

    def likeness(self, text: str, speaker: str | None) -> float:
        """Return how nearly a text restates something that is believed, or 0."""
        with self._context.read() as snapshot:
            if not len(self._record_cache.of(snapshot).indexes.of(BELIEF.name)):
                return 0.0
        signed_text, stances = sign_text(text, self._context.signer), self._stances
        with self._context.read() as snapshot:
            near = self._near(snapshot, signed_text)
        said = stances.said(signed_text, speaker)
        for _, belief, held in near:
            if said and held and belief.confidence >= _BELIEVED and stances.by_wording(held, said):
                return max(held.similarity(said), _RESTATED)
        return 0.0

    def _as_it_stands(self, timeline: Timeline, belief: Belief) -> Belief:
        instant = min(timeline.known_at, self._context.calendar.now())
        return replace(belief, withdrawn=True) if is_outdated(timeline, belief, instant) else belief

    def _closeness(
        self, timeline: Timeline, own: dict[int, str], topic: str, probes: list[Probe]
    ) -> dict[int, float]:
        """Score the beliefs that name the topic or an alias, or else those near it in meaning."""
        snapshot = timeline.snapshot
        concept = timeline.names.concept(timeline.names.key(topic))
        spellings = [topic, *((concept.name, *concept.aliases) if concept else ())]
        wanted = [terms for spelling in spellings if (terms := set(terms_of(spelling)))]
        phrases = [f" {name_key(spelling)} " for spelling in spellings]
        named = {
            seq: 1.0
            for seq, claim in own.items()
            if any(map(set(terms_of(claim)).issuperset, wanted))
            or any(phrase in f" {name_key(claim)} " for phrase in phrases)
        }
        if named or (concept and topic[0].isupper()):
            return named
        index = self._record_cache.of(snapshot).indexes.of(BELIEF.name)
        hits = [hit for probe in probes for hit in index.search(snapshot, probe)]
        return dict(
            most_relevant([(hit.first, hit.relevance) for hit in hits if hit.first in own])[::-1]
        )

    def _near(self, snapshot: Snapshot, signed_text: SignedText) -> list[_Near]:
        index = self._record_cache.of(snapshot).indexes.of(BELIEF.name)
        seqs = index.nearest(signed_text.prefixes, RELATED, _MAX_COMPARED)
        held = confidences.held(snapshot, seqs, NOW_KNOWN, self._context.calendar)
        return [
            _Near(seq, belief, self._stances.said(signed, belief.holder))
            for seq, belief in held.items()
            if not belief.withdrawn and (signed := records.signed_text_of(snapshot, seq))
        ]

    def _opposed_by(self, signed_text: SignedText) -> list[str]:
        """Return the beliefs that a new claim contradicts. The judge runs outside the snapshot."""
        stances, text = self._stances, signed_text.text
        verdicts: dict[tuple[str, str], bool | None] = {}
        with self._context.read() as snapshot:
            if not (near := self._near(snapshot, signed_text)):
                return []
            ontology = self._vocabulary.ontology(snapshot)
            timeline = Timeline(snapshot, ontology, self._context.user, NOW_KNOWN)
            said, facts = stances.said(signed_text, None), stances.triples(text, None, ontology)
            for _, old, held in near:
                verdict = stances.by_wording(held, said)
                if verdict is None and facts:
                    verdict = by_facts(
                        timeline, stances.triples(old.claim, old.holder, ontology), facts
                    )
                verdicts[old.id, old.claim] = True if old.claim == text else verdict
        return [
            id
            for (id, claim), verdict in verdicts.items()
            if (stances.by_judge(claim, text) if verdict is None else verdict) is False
        ]

    def _held_already(self, transaction: Transaction, text: str, origin: Origin) -> _Near | None:
        """Find the same belief from the same source. Another's stays apart, for unlearning."""
        seqs = beliefs.asserted_as(transaction, text, origin)[-1:]
        held = confidences.held(transaction, seqs, LATEST, self._context.calendar)
        return next((_Near(seq, one, None) for seq, one in held.items()), None)

    def _found(self, snapshot: Snapshot, seq: int, id: object) -> Belief:
        if belief := confidences.held(snapshot, [seq], LATEST, self._context.calendar).get(seq):
            return belief
        raise NotFoundError(f"there is no belief {id!r}; its sources no longer bear it out")


def _revision(
    confidence: object, withdraw: bool, evidence: list[str], against: list[str]
) -> tuple[Trigger, float | None]:
    if withdraw and confidence is not None:
        raise InputError("a withdrawn belief has no confidence; pass only one of the two")
    if withdraw:
        return Trigger.WITHDRAWN, 0.0
    if confidence is not None:
        return Trigger.REVISED, arguments.checked_share("confidence", confidence)
    if not evidence and not against:
        raise InputError("nothing to revise; pass confidence, evidence, against or withdraw")
    return Trigger.EVIDENCE if evidence else Trigger.CONTRADICTED, None


def _revise(
    transaction: Transaction, seq: int, row: BeliefRow, stances: dict[int, bool], origin: Origin
) -> None:
    record, _ = records.add(transaction, BELIEF, row, origin, parent=seq)
    beliefs.cite(transaction, record, stances)


def _stances(snapshot: Snapshot, evidence: list[str], against: list[str]) -> dict[int, bool]:
    """Map each cited episode to whether it supports. A fact's id stands for its episode."""
    found: dict[int, bool] = {}
    for supports, ids in ((True, evidence), (False, against)):
        for id in ids:
            if not id.startswith(("ep_", "fact_")):
                raise NotFoundError(
                    f"evidence is given by id, and {id!r:.60} is none; observe it and pass that id"
                )
            claim = claims.by_id(snapshot, id)
            seq = claim.episode if claim else found_episode(snapshot, id).seq
            if found.setdefault(seq, supports) != supports:
                raise InputError(f"{id} is given both as evidence and against; pass it once")
    return found
