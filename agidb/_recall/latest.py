"""Cues that ask for the latest of something: "when did I last run?", "what broke last time?"."""

import re
from collections.abc import Callable

import numpy as np

from agidb._base.instants import EARLIEST, LATEST
from agidb._base.patterns import lazy_pattern
from agidb._encode import traits
from agidb._encode.words import terms_of
from agidb._kernel.ranking import LOOSE_MATCH, Evidence
from agidb._recall.cue import Cue
from agidb._recall.model import Doubles
from agidb._recall.ranking import Ranked
from agidb._recall.request import Request
from agidb._recall.updates import MAX_IN_DOUBT
from agidb._store.index import postings
from agidb._store.store import Snapshot
from agidb._store.tables import episodes

_MAX_CHARACTERS = 240  # a longer cue is a task
_FAILING = (
    r"(?:went|go|goes|gone|going|was|is) wrong|broke|broken|break|fail(?:s|ed|ing|ures?)?"
    r"|crash(?:e[sd])?|error(?:s|ed)?|exceptions?|tracebacks?|problems?|bl[eo]w up"
    r"|(?:didn['’]?t|not) (?:work|pass)"
)
_TIME_UNIT = r"(?:night|day|week|weekend|month|quarter|year)s?\b"
# The two `_MAY` patterns read lower-case text, which is much quicker than ignoring case.
_MAY_ASK_LATEST = re.compile("last|latest|newest|most recent")
_ASKS_LATEST = lazy_pattern(
    r"\b(?:(?:the )?(?:last|most recent) time(?: (?:a?round|that))?|most recent(?:ly)?|newest"
    r"|(?<!at the )latest|(?:(?<=\bI )|(?<=\bwe )|(?<=\byou ))last(?= \w)"
    rf"|last(?! {_TIME_UNIT})(?= (?:\w+ )?(?:{_FAILING})\b)"
    rf"|(?:(?<=\bthe )|(?<=\bmy )|(?<=\bour ))last(?! {_TIME_UNIT})"
    r"(?=(?: \w+){1,2} (?:that |which )?(?:I|we|you)\b))\b"
    rf"|(?P<when>\bwhen (?:was (?:the|my|our)|did \w+(?: \w+)?) )last\b(?! time\b| {_TIME_UNIT})",
    re.I,
)
_MAY_ASK_FAILURE = re.compile(_FAILING)
_ASKS_FAILURE = lazy_pattern(rf"\b(?:{_FAILING})\b", re.I)
_IS_QUESTION = lazy_pattern(r"\?|^\W*(?:wh|how|any|show|list|tell|remind)", re.I)
# These words do not narrow a question about failures.
_GENERAL = frozenset(
    terms_of(
        """
        anything something thing command session run happen hit get see show list tell remind
        recent recently last time earlier today yesterday
        """
    )
)
_FAILURE_NOTE = postings.filter_terms(None, None, None, '{"activity": "failure"}')
_MAX_NOTES = 200  # the latest are read
_LISTED = 0.8  # the confidence of a failure note that is asked for; it is not fitted

_MAX_BEHIND = 4.0  # how far a comparable match may score below the best
_KEY_WORD = 0.75  # the best match has such a word of the cue nearly as well as it has any
_MIN_COVER = 0.65  # of each key word, as a share of the best match's
_LEAD = 1.0  # of the newest over the best score, since its equals are no rivals


def without_latest(cue: str) -> str:
    """Return a cue without the words that ask for the latest, unless it has no others."""
    if len(cue) > _MAX_CHARACTERS or not _MAY_ASK_LATEST.search(cue.lower()):
        return cue
    rest, found = _ASKS_LATEST.subn(r"\g<when>", cue)
    return " ".join(rest.split()) if found and terms_of(rest) else cue


def newest_lifts(evidence: Evidence) -> Doubles:
    """Return what to add to the scores, so that the comparably good matches go newest first."""
    rows, lanes, scores = evidence.rows, evidence.lanes, evidence.scores
    best = scores.argmax()
    lifts, held = np.zeros(len(scores)), lanes[:, best]
    keys = lanes[held >= max(_KEY_WORD * held.max(), LOOSE_MATCH)]
    if not len(keys):  # nothing matches, so the newest is no likelier
        return lifts
    alike = (keys >= _MIN_COVER * keys[:, [best]]).all(axis=0)
    alike &= scores >= scores[best] - _MAX_BEHIND
    alike &= (rows["traits"] & traits.ENDS_ASKING) <= (rows["traits"][best] & traits.ENDS_ASKING)
    for name in ("named speaker", "own words", "said within"):
        if (fits := evidence.signals.get(name)) is not None:
            alike &= fits >= fits[best]
    alike[best] = True
    columns = np.flatnonzero(alike)
    columns = columns[np.lexsort((rows["episode"][columns], rows["at"][columns]))[::-1]]
    lifts[columns] = np.sort(scores[columns])[::-1] - scores[columns]
    lifts[columns[0]] += _LEAD * (len(columns) > 1)
    return lifts


def with_failures(
    snapshot: Snapshot,
    cue: Cue,
    request: Request,
    ranked: list[Ranked],
    in_scope: Callable[[set[int]], dict[int, int]],
    *,
    asks_latest: bool,
) -> list[Ranked]:
    """Answer a question about what failed with the notes that hold its other words, newest first.

    A sure match stays ahead of them if the cue has a topic and does not ask for the latest.
    """
    if len(cue.text) > _MAX_CHARACTERS or not _MAY_ASK_FAILURE.search(cue.text.lower()):
        return ranked
    if not (_ASKS_FAILURE.search(cue.text) and (asks_latest or _IS_QUESTION.search(cue.text))):
        return ranked
    topic = set(terms_of(_ASKS_FAILURE.sub("", cue.text))) - _GENERAL
    start, end = cue.period or (EARLIEST, LATEST)
    period = max(start, request.filters.since), min(end, request.filters.until)
    terms = [*_FAILURE_NOTE, *request.filters.terms]
    seqs = episodes.seqs_with_all(snapshot, terms, *period)[::-1][:_MAX_NOTES].tolist()
    if not seqs:
        return ranked
    replaced = episodes.successors(snapshot, seqs, request.as_of, request.known_at)
    slots = in_scope({*seqs}.difference(replaced))
    rows = episodes.by_seq(snapshot, list(slots))
    columns = {entry.seq: entry.column for entry in ranked}
    notes = [
        Ranked(seq, slots[seq], rows[seq].at, _LISTED, columns.get(seq))
        for seq in seqs
        if seq in rows and (not topic or topic.issubset(terms_of(rows[seq].text)))
    ][: request.k]
    sure = [e for e in ranked if topic and not asks_latest and e.confidence > MAX_IN_DOUBT]
    first: dict[int, Ranked] = {}
    for entry in (*sure, *notes, *ranked):
        first.setdefault(entry.seq, entry)
    return list(first.values())
