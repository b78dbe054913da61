"""Keeping out of the audit's reason all that only the forgotten records held."""

import json
import re
from collections.abc import Iterator
from itertools import groupby

from agidb._base import secrets
from agidb._encode.words import fold, split_words
from agidb._forgetting.name_matching import NameSet
from agidb._forgetting.plan import Plan, unheld_terms
from agidb._store.forgetting import reach
from agidb._store.forgetting.reasons import HOMES, MASK
from agidb._store.index import postings
from agidb._store.store import Snapshot

_MASKS = "|".join(map(re.escape, (MASK, secrets.MASK)))
# A number in groups, or else all up to a space but for punctuation at its ends and a possessive.
_TOKEN = re.compile(
    rf"({_MASKS}|['’]s\b)|\d+(?:[ ()-]{{1,2}}\d+)+(?!\w)"
    rf"|\w(?:(?!{_MASKS}|['’]s\b)\S)*(?<=\w)"
)
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d_]).{6,}|\D*(?:\d\D*){6,}|.+@.+|.*\w[!#$%^&*+=]+\w.*")
_GROUPING = re.compile(r"(?<=\d)[\s().-]{1,2}(?=\d)")


def safe_reason(snapshot: Snapshot, plan: Plan, naming: NameSet, reason: str) -> str:
    """Mask credentials, the target's names, and words that only the plan's records have.

    Call it before the plan's records go.
    """
    reason = naming.masked(secrets.masked(reason))
    tokens = [found for found in _TOKEN.finditer(reason) if not found[1]]
    private = _private(snapshot, plan, [found[0] for found in tokens])
    for found in reversed([found for at, found in enumerate(tokens) if at in private]):
        reason = reason[: found.start()] + MASK + reason[found.end() :]
    return re.sub(rf"{re.escape(MASK)}(\s*{re.escape(MASK)})+", MASK, reason)


def _private(snapshot: Snapshot, plan: Plan, tokens: list[str]) -> set[int]:
    """Return the indices of the tokens with a term that goes, or a code that the plan holds."""
    terms = [_terms(token) for token in tokens]
    unheld = unheld_terms(snapshot, plan, set().union(*terms))
    codes = {at: _ungrouped(token) for at, token in enumerate(tokens) if _CODE.fullmatch(token)}
    starts = {term[: max(len(term) - 2, 2)] for term in unheld}  # a stem may end otherwise
    private, lost, capitalised = set[int](), set[str](), set[str]()
    for text in _texts(snapshot, plan) if unheld or codes else ():
        plain = _ungrouped(text)
        private.update(at for at, code in codes.items() if code in plain)
        if any(start in plain for start in starts) and (held := unheld & _terms(text)):
            lost |= held
            capitalised.update(token for token in tokens if token.title() in text)
    private.update(at for at, own in enumerate(terms) if own & lost)
    # A common first name goes with a rare surname.
    is_name = [bool(own) and one in capitalised for one, own in zip(tokens, terms, strict=True)]
    for in_name, run in groupby(range(len(tokens)), is_name.__getitem__):
        if in_name and private & (places := set(run)):
            private |= places
    return private


def _terms(text: str) -> set[str]:
    return {term for _, word in split_words(text) for term in (word.term, word.joined) if term}


def _ungrouped(text: str) -> str:
    return _GROUPING.sub("", fold(text))


def _texts(snapshot: Snapshot, plan: Plan) -> Iterator[str]:
    """Yield all the words of the plan's records, except labels that other episodes keep."""
    rows = plan.leaving()
    for table in ("records", "traces", "aliases", "predicates", "mentions", "retractions", *HOMES):
        yield from reach.words_of(snapshot, table, rows[table])
    labels: set[tuple[str, str]] = set()
    for text, metadata, *named in reach.said(snapshot, rows["episodes"], rows["frames"]):
        yield text
        yield from _values(json.loads(metadata or "{}"))
        labels.update(zip(("session_id", "speaker", "source"), named, strict=True))
    unlabelled = dict.fromkeys(("session_id", "speaker", "source", "metadata"))
    filters = {
        postings.filter_terms(**unlabelled | {kind: label})[0]: label
        for kind, label in labels
        if label
    }
    yield from (filters[term] for term in unheld_terms(snapshot, plan, set(filters)))


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            yield from _values(one)
    else:
        yield str(value)
