"""What the facts say about a cue: which episodes answer it, and which are out of date."""

import re
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from agidb._extract.builtin import Question, parse_question
from agidb._facts.keys import key_terms
from agidb._facts.structure import fit
from agidb._facts.timeline import Span, Timeline
from agidb._recall.cue import Cue
from agidb._recall.request import Request
from agidb._store import claims, episodes
from agidb._store.claims import ClaimRow

_MOST_CLAIMS = 64  # read for one question, latest first
_MOST_STEPS = 4
_PAST = re.compile(r"\b(did|didn't|was|were|had|been)\b", re.IGNORECASE)
_HISTORY = re.compile(
    r"\b(before|previous(ly)?|used? to|original(ly)?|first|former(ly)?|old|earlier|ever|past)\b",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Answers:
    """Episodes are given by seq."""

    spans: list[Span] = field(default_factory=list)
    """The facts that answer the cue."""
    exact: set[int] = field(default_factory=set)
    fits: dict[int, float] = field(default_factory=dict)
    """How well each episode's best claim fits the structure of the question, from 0 to 1."""


class Standing:
    def __init__(self, timeline: Timeline, cue: Cue, request: Request, user: str) -> None:
        self._timeline, self._cue, self._request = timeline, cue, request
        self._question = parse_question(cue.text, user, timeline.ontology)
        self._cue_terms = {word.term for word in cue.words}
        self._period = cue.period or (request.now, request.now + 1)
        # For "since May" or "this year", the latest moment of it that has come.
        self._instant = max(self._period[0], min(self._period[1] - 1, request.now))

    def answers(self) -> Answers:
        question, timeline = self._question, self._timeline
        if question is None:
            return Answers()
        subject = question.subject and timeline.names.key(question.subject)
        target = question.object and timeline.names.key(question.object)
        pattern = (subject, question.predicate, target)
        rows = self._claims_near(subject, question.predicate, target)
        if not rows:
            return Answers()
        found = Answers()
        for row, fitness in zip(rows, fit(pattern, list(map(timeline.keys, rows))), strict=True):
            found.fits[row.episode] = max(found.fits.get(row.episode, 0.0), float(fitness))
        if question.past and self._cue.period is None:
            return found  # "Where did I live?" does not say when
        start, end = self._period
        fitting = [row for row in rows if _answers(question, pattern, timeline.keys(row), row)]
        for span in timeline.spans(fitting):
            if max(span.start, start) < min(span.end, end):
                found.spans.append(span)
                found.exact.update(claim.episode for claim in span.claims)
        return found

    def _claims_near(
        self, subject: str | None, relation: str, target: str | None
    ) -> list[ClaimRow]:
        timeline = self._timeline
        if subject is None:
            rows = timeline.known(timeline.of_object(target)) if target else []
            return [row for row in rows if row.relation == relation][-_MOST_CLAIMS:]
        begun = (
            row
            for row in timeline.latest_first(subject, relation)
            if row.valid_from < self._period[1]
        )
        return list(islice(begun, _MOST_CLAIMS))

    def outdated(self, seqs: list[int], brief: set[int]) -> tuple[set[int], dict[int, int | None]]:
        """Which of these episodes are superseded, and the successor that each must rank below.

        The two differ when the cue asks about the past. A retracted statement has no successor.
        """
        request, snapshot = self._request, self._timeline.snapshot
        marked: set[int] = set()
        below: dict[int, int | None] = {}
        for _ in range(_MOST_STEPS):  # a successor may have been superseded in its turn
            replaced = episodes.successors(snapshot, seqs, request.as_of, request.known_at)
            by_episode: dict[int, list[ClaimRow]] = {}
            for claim in claims.of_episodes(snapshot, seqs):
                if claim.known_from <= request.known_at:
                    by_episode.setdefault(claim.episode, []).append(claim)
            for seq, own in by_episode.items():
                if seq not in replaced:
                    self._judge(seq, own, seq in brief, marked, below)
            marked.update(replaced)
            below.update(replaced)
            seen = {*seqs, *below}
            seqs = [seq for seq in set(below.values()) - seen if seq is not None]
            if not seqs:
                break
        return marked, below

    def _judge(
        self,
        seq: int,
        own: list[ClaimRow],
        brief: bool,
        marked: set[int],
        below: dict[int, int | None],
    ) -> None:
        """By the claims that the cue touches. Only a brief episode is judged by the others."""
        known_at, now = self._timeline.known_at, self._request.now
        own = [row for row in own if row.known_to > known_at or row.retraction is not None]
        judged = [row for row in own if self._touches(row)][:_MOST_STEPS] or (own if brief else [])
        standing = self._timeline.known(judged)
        if not judged:
            return
        if not standing:
            marked.add(seq)
            below[seq] = None
            return
        ended = self._overruling(standing, now)
        if ended:
            marked.add(seq)
        if self._instant != now:
            ended = self._overruling(standing, self._instant)
        if ended and not self._asks_for_history(standing):
            below[seq] = ended.episode

    def _overruling(self, rows: list[ClaimRow], instant: int) -> ClaimRow | None:
        """The latest rival from another episode, if the claims that matter have all been ended."""
        asserted = [row for row in rows if not row.negated] or rows
        rivals = []
        for row in asserted:
            rival = self._timeline.overruling(row, instant)
            if rival is None:
                return None
            rivals += [rival] * (rival.episode != row.episode)
        return max(rivals, default=None)

    def _touches(self, claim: ClaimRow) -> bool:
        if self._question and self._question.predicate == claim.relation:
            return True
        return not self._cue_terms.isdisjoint(
            key_terms(claim.object_key) + key_terms(claim.relation.replace("_", " "))
        )

    def _asks_for_history(self, rows: list[ClaimRow]) -> bool:
        """As in "Where did I live before?" and "When did I move to Lisbon?"."""
        text = self._cue.text
        if self._cue.period is None and _HISTORY.search(text):
            return True
        names_it = any(row.head in self._cue_terms for row in rows)
        return names_it and bool(_PAST.search(text))


def _answers(
    question: Question,
    pattern: tuple[str | None, str, str | None],
    keys: tuple[str, str, str],
    row: ClaimRow,
) -> bool:
    subject, _, target = pattern
    if subject and target:  # a yes-or-no question, which a denial answers too
        return keys[2] == target
    return row.negated == question.negated and bool(row.object) and question.accepts(row.object)


def identified(cue: Cue, impacts: np.ndarray) -> np.ndarray:
    """Which episodes hold every term of a cue that names an identifier, such as "ticket 13377"."""
    coded = {
        word.joined for word in cue.words if word.joined.isascii() and not word.joined.isalpha()
    }
    coded |= {word.term for word in cue.words if word.term.isdecimal() and len(word.term) > 2}
    rare = any(
        term in coded and 0 < count <= _MOST_HOLDERS
        for term, count in zip(cue.terms, cue.term_counts, strict=True)
    )
    holds_all: np.ndarray = (impacts > 0).all(axis=0)
    return holds_all & (rare and not cue.corrections and not cue.period)


_MOST_HOLDERS = 16
