"""What episodes say for and against beliefs, and the beliefs that clusters earn."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import LATEST
from agidb._context import Context
from agidb._floors.beliefs import confidence
from agidb._floors.beliefs.stances import RELATED, SignedStatement, Stances, by_facts
from agidb._floors.record_search import PREFIX_BYTES, rows_of, sign_text
from agidb._floors.semantic.consolidation.clusters import Clustering, prefixes_of
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._kernel.alike import prefix_similarities
from agidb._store.kinds import BELIEF, BeliefRow
from agidb._store.store import Transaction
from agidb._store.tables import beliefs, episodes, records, statements
from agidb._store.tables.beliefs import CONSOLIDATION, BeliefSubject
from agidb._store.tables.claims import ClaimRow
from agidb._store.tables.records import Origin, SignedText
from agidb._store.tables.statements import Member
from agidb.types.beliefs import Trigger
from agidb.types.self_model import EventKind

_JUDGE = "judge"
_EPISODE = attrgetter("episode")
# Episodes, for one belief in one consolidation. A few witnesses take a confidence to its limit.
_MAX_JUDGED, _MAX_WEIGHED = 4, 32


class _Revision(NamedTuple):
    member: Member
    supports: bool
    by: str = CONSOLIDATION
    event: EventKind | None = EventKind.BELIEF_REVISED


class SeqRange(NamedTuple):
    """The episodes after one seq, up to and including another."""

    after: int
    through: int


@dataclass(frozen=True, slots=True)
class BeliefUpdate:
    """The revisions to append to one belief, which is new if it comes with a signed text."""

    subject: BeliefSubject
    verdicts: list[_Revision]
    signed_text: SignedText | None
    backdated: bool
    """Whether each counts from when its episode was seen, as it would have."""

    def has(self, event: EventKind) -> bool:
        return any(verdict.event is event for verdict in self.verdicts)

    def write(self, transaction: Transaction, now: int) -> None:
        subject, seq = self.subject, self.subject.seq
        if self.signed_text:
            row = BeliefRow(subject.claim, subject.holder, subject.trigger, None, 0, None)
            seq, _ = records.add(
                transaction,
                BELIEF,
                row,
                Origin(extractor=CONSOLIDATION),
                event=None,
                episode=subject.episode,
                signed_text=self.signed_text,
                at=min(subject.recorded_at, now),
            )
        for member, supports, by, event in self.verdicts:
            trigger = Trigger.EVIDENCE if supports else Trigger.CONTRADICTED
            record, _ = records.add(
                transaction,
                BELIEF,
                BeliefRow(None, None, trigger.value, None, 1, None),
                Origin(extractor=by),
                event=event,
                parent=seq,
                episode=member.seq,
                at=member.seen_at if self.backdated and member.seen_at else now,
            )
            beliefs.cite(transaction, record, {member.seq: supports})


class EvidenceWeigher:
    def __init__(
        self, context: Context, timeline: Timeline, stances: Stances, clustering: Clustering
    ) -> None:
        self._context, self._timeline, self._stances = context, timeline, stances
        self._snapshot, self._clustering = timeline.snapshot, clustering
        self._windows: dict[SeqRange, tuple[NDArray[np.int64], NDArray[np.uint8]]] = {}
        self._claims: dict[tuple[str, str], dict[str | None, list[ClaimRow]]] = {}

    def earned_by(self, cluster: Sequence[int]) -> BeliefSubject | None:
        """Return the belief that a cluster would be, or None if it has too few witnesses."""
        if len(cluster) < confidence.WITNESSES_FOR_A_BELIEF:
            return None
        members = statements.members(self._snapshot, cluster)
        if len({member.witness for member in members}) < confidence.WITNESSES_FOR_A_BELIEF:
            return None
        first = members[0]
        _, speaker, text = statements.text_of(self._snapshot, first.seq)
        said = self._clustering.said(first.seq)
        holder = self._context.first_person(speaker) if said and said.reading.is_personal else None
        since = first.seen_at or LATEST
        return BeliefSubject(0, text or "", holder, Trigger.CONSOLIDATED.value, since, first.seq)

    def weighed(
        self,
        subject: BeliefSubject,
        window: SeqRange,
        cluster: Sequence[int] = (),
        *,
        judged_after: int = LATEST,
        backdated: bool = False,
    ) -> BeliefUpdate:
        """Find the new evidence on a belief: each witness's first episode on each side.

        Only its `cluster` supports a belief that consolidation formed.
        """
        signed_text = None if subject.seq else sign_text(subject.claim, self._context.signer)
        signed = signed_text or records.signed_text_of(
            self._snapshot, subject.seq
        )  # a stated belief has none
        similarities = self._similar(signed.prefixes, window) if signed else {}
        claim = self._stances.said(signed, subject.holder) if signed and similarities else None
        stances = self._by_facts(subject, window) | self._by_wording(claim, similarities)
        if subject.trigger == Trigger.CONSOLIDATED:
            stances = {seq: False for seq, side in stances.items() if not side}
            stances |= dict.fromkeys(cluster, True)
        undecided = [seq for seq in similarities if seq > judged_after and seq not in stances]
        judged = sorted(undecided, key=similarities.__getitem__)[-_MAX_JUDGED:]
        verdicts = list(self._verdicts(subject, stances, judged if self._stances.judge else []))
        if verdicts and subject.trigger == Trigger.CONSOLIDATED:
            verdicts = self._announced(subject, verdicts)
        return BeliefUpdate(subject, verdicts, signed_text, backdated or not subject.seq)

    def _verdicts(
        self, subject: BeliefSubject, stances: dict[int, bool], judged: list[int]
    ) -> Iterator[_Revision]:
        """Yield the revisions in order. Among episodes seen together, those against come first."""
        if not stances and not judged:
            return
        snapshot = self._snapshot
        known = beliefs.weighed(snapshot, subject.seq)
        cited, heard = {seq for seq, _, _ in known}, {(side, witness) for _, side, witness in known}
        source = statements.members(snapshot, [subject.episode])[0] if subject.episode else None
        found = []
        for member in statements.members(snapshot, {*stances, *judged} - cited):
            side, by = stances.get(member.seq), CONSOLIDATION
            is_own = side and subject.trigger == Trigger.CONSOLIDATED
            if not is_own and not _came_after(member, subject, source):
                continue
            if side is None:
                text = episodes.by_seq(snapshot, [member.seq])[member.seq].text
                side, by = self._stances.by_judge(subject.claim, text), _JUDGE
            if side is not None and (side, member.witness) not in heard:
                heard.add((side, member.witness))
                found.append(_Revision(member, side, by))
        yield from sorted(found, key=lambda one: (one.member.seen_at or LATEST, one.supports))

    def _announced(self, subject: BeliefSubject, verdicts: list[_Revision]) -> list[_Revision]:
        """Set the revisions' events: none before the belief is formed, and one when it is."""
        if confidence.held(self._snapshot, [subject.seq], LATEST, self._context.calendar):
            return verdicts
        sides = [side for _, side, _ in beliefs.weighed(self._snapshot, subject.seq)]
        (source,) = statements.members(self._snapshot, [subject.episode or 0])
        if beliefs.superseded_at(self._snapshot, [source.id])[source.id]:
            sides.append(False)
        announced, is_formed = [], False
        for verdict in verdicts:
            sides.append(verdict.supports)
            event = verdict.event if is_formed else None
            if not is_formed and len(sides) == confidence.WITNESSES_FOR_A_BELIEF and all(sides):
                event, is_formed = EventKind.BELIEF_FORMED, True
            announced.append(verdict._replace(event=event))
        return announced

    def _similar(self, prefixes: bytes, window: SeqRange) -> dict[int, float]:
        if window not in self._windows:
            places = np.array(statements.places(self._snapshot, *window), np.int64).reshape(-1, 2)
            self._windows[window] = places[:, 0], prefixes_of(self._snapshot, places[:, 1].tolist())
        seqs, theirs = self._windows[window]
        found = prefix_similarities(rows_of(prefixes, PREFIX_BYTES)[0], theirs)
        near = np.flatnonzero(found >= (RELATED if self._stances.judge else self._stances.alike))
        near = near[np.argsort(found[near], kind="stable")[-_MAX_WEIGHED:]]
        return dict(zip(seqs[near].tolist(), found[near].tolist(), strict=True))

    def _by_wording(
        self, claim: SignedStatement | None, similarities: dict[int, float]
    ) -> dict[int, bool]:
        sides = {
            seq: self._stances.by_wording(claim, self._clustering.said(seq))
            for seq, similarity in similarities.items()
            if claim and similarity >= self._stances.alike
        }
        return {seq: side for seq, side in sides.items() if side is not None}

    def _by_facts(self, subject: BeliefSubject, window: SeqRange) -> dict[int, bool]:
        timeline = self._timeline
        parts = self._stances.triples(subject.claim, subject.holder, timeline.ontology)
        said: dict[int, list[ClaimRow]] = defaultdict(list)
        for part in parts:
            predicate = timeline.ontology.get(part.relation)
            heads = (None,) if predicate.single_valued or not part.head else (part.head, "")
            for relation in (part.relation, *predicate.ended_by_not):
                by_head = self._claims_of(timeline.names.root(part.subject_key), relation)
                for rows in (by_head.get(head, []) for head in heads):
                    start, end = (bisect_right(rows, seq, key=_EPISODE) for seq in window)
                    for claim in rows[max(start, end - _MAX_WEIGHED) : end]:
                        said[claim.episode].append(claim)
        sides = {seq: by_facts(timeline, parts, own) for seq, own in said.items()}
        return {seq: side for seq, side in sides.items() if side is not None}

    def _claims_of(self, subject: str, relation: str) -> dict[str | None, list[ClaimRow]]:
        """Return the claims that held when they were said, by head, and all under None."""
        if (subject, relation) not in self._claims:
            found = self._claims[subject, relation] = defaultdict(list)
            known = self._timeline.known(self._timeline.of_subject(subject, relation))
            for claim in sorted(known, key=_EPISODE):
                if claim.valid_from <= claim.said_at < claim.valid_to:
                    found[claim.head].append(claim)
                    found[None].append(claim)
        return self._claims[subject, relation]


def _came_after(member: Member, subject: BeliefSubject, source: Member | None) -> bool:
    """Whether an episode is later than a belief, which is taken to allow for earlier ones."""
    if source:
        return (member.at, member.seq) > (source.at, source.seq)
    return member.recorded_at >= subject.recorded_at
