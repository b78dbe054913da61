"""Reading the claims that were known at one time, under all the names of each concept."""

import heapq
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import product

from agidb._base.instants import LATEST
from agidb._floors.semantic.facts.aliases import ConceptNames
from agidb._language.name_keys import head_term, without_amount
from agidb._language.ontology import MEASURED, Ontology
from agidb._store.store import Snapshot
from agidb._store.tables import claims, episodes, verdicts
from agidb._store.tables.claims import IMPLIED, ClaimRow
from agidb._store.tables.episodes import EpisodeRow


class KnownClaims:
    """The stored claims as they were known at `known_at`. `Timeline` adds when each one held."""

    def __init__(self, snapshot: Snapshot, ontology: Ontology, user: str, known_at: int) -> None:
        self.snapshot, self.ontology, self.known_at = snapshot, ontology, known_at
        self.names = ConceptNames(snapshot, known_at, user)
        self._endings: dict[tuple[object, ...], list[verdicts.Dated]] = {}
        self._episodes: dict[int, EpisodeRow] = {}
        self._stated: dict[int, list[ClaimRow]] = {}

    def episodes(self, seqs: Collection[int]) -> dict[int, EpisodeRow]:
        """Return these episodes, reading only those that have not been asked for before."""
        read = self._episodes
        if unread := [seq for seq in seqs if seq not in read]:
            read |= episodes.by_seq(self.snapshot, unread)
        return {seq: read[seq] for seq in seqs if seq in read}

    def episode(self, id: str) -> EpisodeRow | None:
        read = (row for row in self._episodes.values() if row.id == id)
        return next(read, None) or episodes.by_id(self.snapshot, id)

    def stated_in(self, seqs: Collection[int]) -> dict[int, list[ClaimRow]]:
        """Return each episode's claims, retracted and implied ones too. They too are read once."""
        if unread := {seq: list[ClaimRow]() for seq in seqs if seq not in self._stated}:
            for claim in claims.of_episodes(self.snapshot, unread):
                unread[claim.episode].append(claim)
            self._stated |= unread
        return {seq: self._stated[seq] for seq in seqs}

    def beside(self, claim: ClaimRow) -> list[ClaimRow]:
        """Return the known claims of this one's episode."""
        return self.known(self.stated_in([claim.episode])[claim.episode])

    def known(self, rows: Iterable[ClaimRow]) -> list[ClaimRow]:
        return [
            row
            for row in rows
            if row.known_from <= self.known_at < row.known_to and row.extractor != IMPLIED
        ]

    def of_subject(self, key: str, relation: str | None = None) -> list[ClaimRow]:
        return claims.of_subject(self.snapshot, self.names.subjects(key), relation)

    def of_object(self, key: str) -> list[ClaimRow]:
        keys = self.names.group(key)
        heads = list(map(head_term, keys))
        taken = claims.of_heads(self.snapshot, heads, MEASURED)
        measured = (row for row in taken if without_amount(row.object_key) in keys)
        return sorted({*claims.of_object(self.snapshot, keys, heads), *measured})

    def matching(
        self, subject: str | None, relation: str | None, target: str | None
    ) -> list[ClaimRow]:
        """Return the claims that fit a pattern of keys, retracted ones too.

        None matches anything.
        """
        root = self.names.root
        if target is not None:
            rows = self.of_object(target)
        elif subject is not None:
            rows = self.of_subject(subject, relation)
        else:
            rows = claims.of_relation(self.snapshot, relation)
        return [
            row
            for row in rows
            if relation in (None, row.relation)
            and (subject is None or root(row.subject_key) == subject)
        ]

    def latest_first(self, key: str, relation: str, begun_by: int) -> Iterator[ClaimRow]:
        rows = self._in_order(key, relation, None, backwards=True, begun_by=begun_by)
        return (row for row in rows if not row.is_implied)

    def latest_of_each(self, key: str, relation: str, begun_by: int, limit: int) -> list[ClaimRow]:
        """Return one claim for each object and sign, however long ago it was stated."""
        keys = self.names.subjects(key)
        return claims.latest_of_each(self.snapshot, keys, relation, self.known_at, begun_by, limit)

    def pairs(self, earlier: int, later: int) -> Iterator[tuple[ClaimRow, ClaimRow]]:
        """Return each claim of one episode with each of another, retracted ones too."""
        stated = self.stated_in([earlier, later])
        return product(stated[earlier], stated[later])

    def judged_denials(self, claim: ClaimRow) -> list[ClaimRow]:
        """Return the judge's endings of this claim or of its restatements, as implied denials."""
        if not self._has_endings:
            return []
        subjects = self.names.subjects(claim.subject_key)
        value = (claim.head, claim.relation, claim.object_key, claim.negated)
        if (key := (subjects[0], value)) not in self._endings:
            self._endings[key] = verdicts.endings(self.snapshot, subjects, value, self.known_at)
        denial = claim._replace(
            negated=not claim.negated, valid_to=LATEST, extractor=IMPLIED, confidence=1
        )
        return [
            denial._replace(episode=verdict.later, said_at=at, valid_from=at, precedence=at)
            for verdict, _, at in self._endings[key]
            if at > claim.said_at or verdict.earlier == claim.episode
        ]

    @cached_property
    def _has_endings(self) -> bool:
        return verdicts.any_on_claims(self.snapshot)

    def _in_order(
        self, key: str, relation: str, after: ClaimRow | None, backwards: bool, begun_by: int
    ) -> Iterator[ClaimRow]:
        streams = claims.streams(
            self.snapshot,
            self.names.subjects(key),
            relation,
            self.known_at,
            after=after,
            backwards=backwards,
            begun_by=begun_by,
        )
        return merged(list(streams), backwards)


def merged(sources: list[Iterable[ClaimRow]], backwards: bool) -> Iterator[ClaimRow]:
    return iter(sources[0]) if len(sources) == 1 else iter(heapq.merge(*sources, reverse=backwards))
