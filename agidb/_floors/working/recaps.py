"""Choosing the sentences that say what a session did and what it left open. No model is used."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agidb._encode.words import terms_of
from agidb._store.tables.episodes import EpisodeRow
from agidb.types.working import OPEN_ENDS_MARK, Excerpt, Recap, Session

MAX_EPISODES = 300  # the latest of a session

_HIGHLIGHTS, _OPEN_ENDS = 6, 6
_SLIGHT_EPISODES = 4
_READ_AT_EACH_END = 2000  # characters of a long episode
_LONGEST, _MIN_TERMS = 400, 2
_SAME_MATTER = 0.5  # the share of a sentence's terms that another must have

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_BREAK = re.compile(r"(?<=[^\s.]{2}[.!?])[ \t]+|\n|(?<=[。！？])")
_OPEN = re.compile(
    r"\b(to-?do|fixme|tbd|wip|yet|unfinished|unresolved|outstanding|pending|blocked|untested"
    r"|remain(s|ing)?|left (to|off|is)|follow[- ]?up|next( (step|time|up|is|we|i)|[:,])|tomorrow"
    r"|later|need(s)? (to|a|an|more|\w+ing)|(have|has) to|open question|waiting (on|for)"
    r"|(did|have|has|could)(n['’]t| not) (get|finish|manage|start|test|check|fix|look)\w*"
    r"|still (?!(pass|work|green|fine|hold|stand)\w*)\w+"
    r"|(not|\w+n['’]t) (\w+ )?(done|fixed|finish|complete|resolved|merged|written|pass|work)\w*"
    r"|(i|we)(['’]ll| will| should| must))|^\W*\[ \]",
    re.IGNORECASE,
)
_CLOSED = re.compile(
    r"\b(done|fixed|finished|completed|resolved|merged|shipped|added|implemented|updated|wrote"
    r"|written|removed|pass(es|ing|ed)?|works|working|green)\b|^\W*\[x\]"
    r"|^\W*((i|we)(['’]ve| have)? )?(?!need)\w{2,}ed\b",
    re.IGNORECASE,
)
_DECISIVE = re.compile(
    r"\b(decided|agreed|chose|because|cause[ds]?|found|turn(s|ed) out|switched|instead|must|never"
    r"|always|bug|failed|fails)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\b(no|nothing)\b[^,;.]*\b(left|remain\w*|pending|outstanding)|no longer", re.I
)


class _Sentence(NamedTuple):
    excerpt: Excerpt
    terms: frozenset[str]
    is_open: bool


def recap_of(session: Session, rows: Sequence[EpisodeRow]) -> Recap:
    """Return a session's highlights and open ends, from its episodes in time order."""
    sentences = [
        one
        for row in rows
        if not row.superseded_by
        for one in _sentences(row, unanswered=row is rows[-1])
    ]
    closing = [
        at
        for at, one in enumerate(sentences)
        if not one.is_open and _CLOSED.search(one.excerpt.text)
    ]
    still_open = (
        at
        for at, one in reversed(list(enumerate(sentences)))
        if one.is_open and not any(_covers(sentences[by], one) for by in closing if by > at)
    )
    return Recap(
        session,
        highlights=_distinct(sentences, iter(_by_weight(sentences)), _HIGHLIGHTS),
        open_ends=_distinct(sentences, still_open, _OPEN_ENDS),
    )


def is_slight(session: Session, rows: Iterable[EpisodeRow]) -> bool:
    """Return whether a session is only a few turns that changed nothing and noted no outcome."""
    if session.files or session.commits or session.outcome or session.episodes > _SLIGHT_EPISODES:
        return False
    if not session.episodes:  # one that was saved with only its goal
        return not (session.goal and session.ended_at)
    return all(row.parsed_metadata() != OPEN_ENDS_MARK for row in rows)


def _sentences(row: EpisodeRow, unanswered: bool) -> Iterator[_Sentence]:
    """Yield an episode's sentences. A question is an open end only if nothing came after it."""
    text = _CODE_BLOCK.sub("\n", row.text)
    pieces = _SENTENCE_BREAK.split(text[:_READ_AT_EACH_END])
    if len(text) > _READ_AT_EACH_END:  # the pieces at the cuts are fragments
        rest = text[_READ_AT_EACH_END - len(pieces.pop()) :]
        pieces += _SENTENCE_BREAK.split(rest[-_READ_AT_EACH_END:])[len(rest) > _READ_AT_EACH_END :]
    for piece in pieces:
        said = piece.strip()[:_LONGEST]
        asks = said.endswith(("?", "？"))
        is_open = unanswered if asks else bool(_OPEN.search(said) and not _DENIAL.search(said))
        terms = frozenset(terms_of(_OPEN.sub(" ", said) if is_open else said))
        if len(terms) >= _MIN_TERMS and (is_open or not asks):
            yield _Sentence(Excerpt(said, row.speaker, row.id), terms, is_open)


def _by_weight(sentences: Sequence[_Sentence]) -> list[int]:
    """Rank the settled sentences: decisions and results first, then the session's main topics."""
    counts = Counter(term for one in sentences for term in one.terms)

    def weight(at: int) -> float:
        terms, text = sentences[at].terms, sentences[at].excerpt.text
        central = sum(math.log1p(counts[term]) for term in terms) / math.sqrt(len(terms))
        is_decisive = bool(_DECISIVE.search(text) or _CLOSED.search(text))
        return central * (1 + is_decisive) * (1 + 0.5 * at / len(sentences))

    settled = [at for at, one in enumerate(sentences) if not one.is_open]
    return sorted(settled, key=weight, reverse=True)


def _distinct(
    sentences: Sequence[_Sentence], ranked: Iterator[int], most: int
) -> tuple[Excerpt, ...]:
    chosen: list[int] = []
    for at in ranked:
        repeats = (len(sentences[at].terms - sentences[other].terms) for other in chosen)
        if all(4 * fresh > len(sentences[at].terms) for fresh in repeats):
            chosen.append(at)
        if len(chosen) == most:
            break
    return tuple(sentences[at].excerpt for at in sorted(chosen))


def _covers(later: _Sentence, earlier: _Sentence) -> bool:
    shared = len(later.terms & earlier.terms)
    return shared >= _MIN_TERMS and shared >= _SAME_MATTER * len(earlier.terms)
