"""What the facts say about a cue: which episodes answer it, and which are out of date."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from agidb._encode.words import terms_of
from agidb._floors.semantic.facts.contradiction import is_measured
from agidb._floors.semantic.facts.structure import fit
from agidb._floors.semantic.facts.timeline import FactSpan, Timeline
from agidb._floors.semantic.facts.void_claims import is_plan
from agidb._language.name_keys import head_term, key_terms, without_amount
from agidb._language.parser.questions import ParsedQuestion, parse_question
from agidb._language.parser.validity import GUESS
from agidb._recall.cue import Cue
from agidb._recall.request import Request
from agidb._store.tables import claims, episodes
from agidb._store.tables.claims import ClaimRow

_MAX_CLAIMS = 64  # read for one question, latest first
_MAX_JUDGED = 4  # claims of one episode
_MAX_EXACT = 5  # one of a longer list is an example, and not the answer
_GENERIC = frozenset({"is", "has", "does"})  # nearly anything can be the object of these
_WAS = "did|didn't|was|were|had|been"
_PAST = re.compile(rf"\b({_WAS})\b", re.IGNORECASE)
# "What do I take before bed?" and "What should I do first?" ask about the present.
_EARLIER = (
    r"previous(ly)?|used? to|former(ly)?|original(ly)?|(?<!how )old"
    rf"|({_WAS})\b.{{0,200}}\bbefore|before(?=\W*$)"
)
_PREDECESSOR = re.compile(rf"\b({_EARLIER})\b", re.IGNORECASE)
_SEQUEL = re.compile(r"\b(after|instead)\b", re.IGNORECASE)
_FUTURE = re.compile(r"\b(will|moving|relocating|joining|starting|switching)\b", re.IGNORECASE)
_HISTORY = re.compile(
    rf"\b({_EARLIER}|earlier|ever|past|({_WAS})\b.{{0,200}}\bfirst)\b", re.IGNORECASE
)


@dataclass(slots=True)
class FactAnswers:
    """What the facts answer to a cue. Episodes are given by seq."""

    spans: list[FactSpan] = field(default_factory=list)
    """The facts that answer the cue."""
    exact: set[int] = field(default_factory=set)
    fits: dict[int, float] = field(default_factory=dict)
    """How well each episode's best claim fits the structure of the question, from 0 to 1."""
    is_never_stated: bool = False
    """Whether the cue asks for a kind of fact that nobody has stated of its subject."""


class _Status(NamedTuple):
    is_superseded: bool
    ranks_lower: bool
    successor: int | None = None


class FactLookup:
    """Reads a cue as a question, and looks its answer up in the facts."""

    def __init__(self, timeline: Timeline, cue: Cue, request: Request, user: str) -> None:
        self._timeline, self._cue, self._request = timeline, cue, request
        self._question = parse_question(cue.text, user, timeline.ontology)
        self._cue_terms = {word.term for word in cue.words}
        self._period = cue.period or (request.now, request.now + 1)
        # For "since May" or "this year", the latest moment of it that has come.
        self.instant = max(self._period[0], min(self._period[1] - 1, request.now))
        self._answers = FactAnswers()
        self.about_others: set[int] = set()
        """The episodes that `outdated` found to say what is asked of another subject."""
        self._user = user
        self._asks_for_any_history = cue.period is None and bool(_HISTORY.search(cue.text))
        self._asks_for_predecessor = self._asks_for_any_history and _PREDECESSOR.search(cue.text)
        self.is_of_the_past = bool(_PAST.search(cue.text)) and not _SEQUEL.search(cue.text)

    def answers(self) -> FactAnswers:
        question, timeline = self._question, self._timeline
        if question is None:
            return FactAnswers()
        subject = question.subject and timeline.names.key(question.subject)
        target = question.object and timeline.names.key(question.object)
        pattern = (subject, question.predicate, target)
        rows = self._claims_near(subject, question.predicate, target)
        if not rows:
            return FactAnswers(is_never_stated=question.predicate not in _GENERIC)
        found = FactAnswers()
        for row, fitness in zip(rows, fit(pattern, list(map(timeline.keys, rows))), strict=True):
            found.fits[row.episode] = max(found.fits.get(row.episode, 0.0), float(fitness))
        if self._cue.period is None and (question.past or _FUTURE.search(self._cue.text)):
            return found  # "Where did I live?" does not say when
        start, end = self._period
        fitting = [row for row in rows if _answers(question, pattern, timeline.keys(row), row)]
        found.spans = [s for s in timeline.spans(fitting) if max(s.start, start) < min(s.end, end)]
        is_vague = target is None and question.predicate in _GENERIC
        if not is_vague and len(found.spans) <= _MAX_EXACT:
            found.exact = {
                row.episode for span in found.spans for row in span.claims if _is_sure(row)
            }
        self._answers = found
        return found

    def _claims_near(
        self, subject: str | None, relation: str, target: str | None
    ) -> list[ClaimRow]:
        timeline = self._timeline
        near: list[ClaimRow] = []
        if target is not None:  # however long ago it was said
            near = timeline.known(timeline.matching(subject, relation, target))[-_MAX_CLAIMS:]
        if subject is not None:
            until = self._period[1] - 1
            latest = list(islice(timeline.latest_first(subject, relation, until), _MAX_CLAIMS))
            is_list = not timeline.ontology.get(relation).single_valued
            # Restatements must not crowd the rest of a short list out.
            if (
                is_list
                and len(latest) == _MAX_CLAIMS
                and len({r.object_key for r in latest}) <= _MAX_EXACT
            ):
                latest += timeline.latest_of_each(subject, relation, until, _MAX_CLAIMS)
            near += latest
        return near

    def outdated(self, seqs: list[int]) -> tuple[set[int], dict[int, int | None]]:
        """Return the superseded episodes, and the successor that each must rank below.

        The two differ when the cue asks about the past. A statement that is retracted, or about
        somebody else, has no successor.
        """
        request, timeline, snapshot = self._request, self._timeline, self._timeline.snapshot
        marked: set[int] = set()
        below: dict[int, int | None] = {}
        rows = timeline.episodes(seqs)
        old = [seq for seq, row in rows.items() if row.superseded_by]
        replaced = (
            episodes.successors(snapshot, old, request.as_of, request.known_at) if old else {}
        )
        stated = filter(None, timeline.stated_in(rows.keys() - replaced).values())
        for every in sorted(stated):
            seq = every[0].episode
            own = [c for c in every if c.known_from <= request.known_at and not c.is_implied]
            judged = self._judged(own, is_brief=rows[seq].passages == 1)
            if not judged:
                continue
            status = self._status(judged)
            if status.is_superseded:
                marked.add(seq)
            if status.ranks_lower:
                below[seq] = status.successor
            elif self._is_about_another(own):
                below[seq] = None
                self.about_others.add(seq)
            elif status.successor and self._asks_for_predecessor:
                below[status.successor] = max(seq, below.get(status.successor) or 0)
        rows |= timeline.episodes(replaced.values())
        seeded = [seq for seq, row in rows.items() if row.source == "bootstrap"]
        notes = episodes.signposts(snapshot, seeded) if seeded else {}
        return marked.union(replaced), below | notes | replaced

    def withdraw(self, seq: int) -> None:
        """Remove from the answers the facts of an episode that has likely been replaced."""
        found = self._answers
        found.spans = [span for span in found.spans if span.claims[-1].episode != seq]

    def asks_for_earlier(self, earlier: str, later: str) -> bool:
        """Return whether the cue asks about the past, or about a name that only `earlier` has."""
        if self._asks_for_any_history or not self.is_of_the_past:
            return self._asks_for_any_history
        names = {word.term for word in self._cue.words[1:] if word.text[0].isupper()}
        named = names and names.intersection(terms_of(earlier))
        return self._cue.asks.time or bool(named and named.difference(terms_of(later)))

    def _judged(self, own: list[ClaimRow], is_brief: bool) -> list[ClaimRow]:
        """Return the claims that the cue touches. Only a brief episode is judged by its others."""
        known_at = self._timeline.known_at
        own = [row for row in own if row.known_to > known_at or row.retraction is not None]
        return self._touched(own)[:_MAX_JUDGED] or (own if is_brief else [])

    def _status(self, judged: list[ClaimRow]) -> _Status:
        standing = self._timeline.known(judged)
        if not standing:
            return _Status(is_superseded=True, ranks_lower=True)
        if self._asks_for_predecessor:  # "my previous employer", though the job title stands
            now = self._request.now
            standing = [row for row in standing if self._timeline.overruling(row, now)] or standing
        ended = ended_now = self._overruling(standing, self._request.now)
        if self.instant != self._request.now:
            ended = self._overruling(standing, self.instant)
        if ended is None or self._asks_for_history(standing):
            return _Status(
                ended_now is not None, ranks_lower=False, successor=ended and ended.episode
            )
        return _Status(ended_now is not None, ranks_lower=True, successor=ended.episode)

    def _overruling(self, rows: list[ClaimRow], instant: int) -> ClaimRow | None:
        """Return the latest rival from another episode, if every claim that matters has ended."""
        asserted = [row for row in rows if not row.negated] or rows
        rivals = []
        for row in asserted:
            rival = self._timeline.overruling(row, instant)
            if rival is None:
                return None
            if rival.episode != row.episode:
                rivals.append(rival)
        return max(rivals, default=None)

    def _is_about_another(self, own: list[ClaimRow]) -> bool:
        """Return whether an episode says what is asked, but only of somebody else."""
        question, names = self._question, self._timeline.names
        if question is None or question.subject is None:
            return False
        subjects = {names.root(r.subject_key) for r in own if r.relation == question.predicate}
        asked = names.key(question.subject)
        if not subjects or asked in subjects:
            return False
        if asked == names.key(self._user):
            return True
        # "My sister Ana lives in Porto" is about my sister, though its subject is Ana.
        keys = " ".join(f"{row.subject_key} {row.relation} {row.object_key}" for row in own)
        return head_term(asked) not in key_terms(keys.replace("_", " "))

    def _touched(self, rows: list[ClaimRow]) -> list[ClaimRow]:
        """Return the claims of the predicate asked for, or else those sharing the cue's words."""
        asked = self._question and self._question.predicate
        return [row for row in rows if row.relation == asked] or [
            row
            for row in rows
            if not self._cue_terms.isdisjoint(
                key_terms(row.object_key) + key_terms(row.relation.replace("_", " "))
            )
        ]

    def _asks_for_history(self, rows: list[ClaimRow]) -> bool:
        """Return whether the cue is like "Where did I live before?" or "When did I move there?"."""
        names_it = any(row.head in self._cue_terms for row in rows)
        return self._asks_for_any_history or (names_it and self.is_of_the_past)


def _is_sure(row: ClaimRow) -> bool:
    """Return whether a claim can be an exact answer: no guess, and no unconfirmed plan."""
    return row.extractor == claims.CALLER or not (is_plan(row) or row.confidence <= GUESS)


def _answers(
    question: ParsedQuestion,
    pattern: tuple[str | None, str, str | None],
    keys: tuple[str, str, str],
    row: ClaimRow,
) -> bool:
    subject, _, target = pattern
    if subject and target:  # a yes-or-no question, which a denial answers too
        return keys[2] == target or (is_measured(row) and without_amount(keys[2]) == target)
    return row.negated == question.negated and bool(row.object) and question.accepts(row.object)
