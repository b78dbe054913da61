"""Finding the episodes and frames that repeat a record that is asked for by its id.

A repeat has the same words and speaker, whatever its case and spacing. One with conflicting
metadata or given facts is only listed, as is any text with all of the record's words, or with a
password or long number from it.
"""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from agidb._base.english import LEAD_INS
from agidb._encode.words import split_words, terms_of
from agidb._floors.episodic.index_entries import digest_of
from agidb._forgetting.name_search import episodes_with
from agidb._forgetting.plan import Cause, Plan
from agidb._store.forgetting import reach
from agidb._store.index import postings
from agidb._store.index.signatures import segments
from agidb._store.store import Snapshot

# A password or a long number, which gives the secret away in any sentence.
_CODE = re.compile(r"(?=.*\d.*\d.*\d.*\d.*\d)\d+|(?=.*\d)(?=.*[a-z]{3}).{6,}")


class _Text(NamedTuple):
    table: str
    seq: int
    digest: int
    """The same for those that recall folds into one match."""
    text: str
    fields: dict[str, object]


def take_repeats(snapshot: Snapshot, plan: Plan) -> None:
    """Take the repeats of the plan's episodes and frames, and list what only resembles them."""
    became = reach.among(snapshot, "frames", "seq, episode", "seq", plan.rows["frames"])
    for seq, episode in became:
        plan.take("episodes", filter(None, [episode]), Cause("was made from", ("frames", seq)))
    frames = _frames(snapshot)
    asked = _episodes(snapshot, plan.rows["episodes"])
    asked += [frame for frame in frames if frame.seq in plan.rows["frames"]]
    if not asked:
        return
    digests, seqs = np.array([one.digest for one in asked], np.uint64), set[int]()
    for slots in segments(snapshot.slots):
        rows = snapshot.slots.rows(slots)
        alike = np.isin(rows["digest"].astype(np.uint64), digests)
        seqs.update(rows["episode"][alike & (rows["space"] == snapshot.space_numbers[0])].tolist())
    _take_same(plan, asked, [*_episodes(snapshot, seqs), *frames])
    _list_similar(snapshot, plan, asked, frames)


def take_repeated_frames(snapshot: Snapshot, plan: Plan) -> None:
    """Take the frames that became no episode because one of the plan's had said the same."""
    if frames := _frames(snapshot):
        _take_same(plan, _episodes(snapshot, plan.rows["episodes"]), frames)


def _take_same(plan: Plan, asked: list[_Text], others: list[_Text]) -> None:
    """Take the exact repeats.

    A bare "Yes" may answer another question, and other metadata may mean another person.
    """
    originals: dict[int, list[_Text]] = {}
    for one in asked:
        originals.setdefault(one.digest, []).append(one)
    for other in others:
        if other.digest not in originals or not _content_terms(other.text):
            continue
        for one in originals[other.digest]:
            if all(other.fields.get(name, value) == value for name, value in one.fields.items()):
                plan.take(other.table, [other.seq], Cause("repeats", (one.table, one.seq)))
                break
        else:
            plan.doubtful.setdefault(other.table, []).append(other.seq)


def _list_similar(snapshot: Snapshot, plan: Plan, asked: list[_Text], frames: list[_Text]) -> None:
    """List as doubtful whatever has all the terms of a text, or one of its codes."""
    wanted = {terms for one in asked if (terms := _content_terms(one.text))}
    wanted |= {frozenset([code]) for one in asked for code in _codes(one.text)}
    counts = postings.counts(snapshot, {term for terms in wanted for term in terms})
    by_rarest: dict[str, list[frozenset[str]]] = {}
    for terms in wanted:
        by_rarest.setdefault(min(terms, key=lambda term: counts.get(term, 0)), []).append(terms)
    seqs = episodes_with(snapshot, by_rarest) - plan.rows["episodes"].keys()
    for other in (*_episodes(snapshot, seqs), *frames):
        held = {*terms_of(other.text), *_codes(other.text)}
        if any(terms <= held for term in held for terms in by_rarest.get(term, ())):
            plan.doubtful.setdefault(other.table, []).append(other.seq)


def _content_terms(text: str) -> frozenset[str]:
    """Return a text's terms, or none if it is a bare reply."""
    words = [word for _, word in split_words(text) if word.term]
    is_bare = all(word.folded in LEAD_INS or word.term == "thank" for word in words)
    return frozenset() if is_bare else frozenset(word.term for word in words)


def _codes(text: str) -> set[str]:
    terms = (term for _, word in split_words(text) for term in (word.term, word.joined))
    return set(filter(_CODE.fullmatch, terms))


def _episodes(snapshot: Snapshot, seqs: Collection[int]) -> list[_Text]:
    columns = "seq, first_slot, text, metadata, facts_given"
    rows = sorted(reach.among(snapshot, "episodes", columns, "seq", seqs))
    digests = snapshot.slots.rows(np.array([row[1] for row in rows], np.uint32))["digest"]
    found = {
        seq: _Text("episodes", seq, digest, text, json.loads(metadata or "{}"))
        for (seq, _, text, metadata, _), digest in zip(rows, digests.tolist(), strict=True)
    }
    given = [row[0] for row in rows if row[4]]  # such facts are part of what was said
    columns = "episode, subject_key, relation, object_key"
    for seq, *fact in sorted(reach.among(snapshot, "claims", columns, "episode", given)):
        found[seq].fields["\0"] = (found[seq].fields.get("\0"), fact)
    return list(found.values())


def _frames(snapshot: Snapshot) -> list[_Text]:
    return [
        _Text("frames", seq, digest_of(text, speaker, None), text, json.loads(metadata or "{}"))
        for seq, text, speaker, metadata in reach.unpromoted_texts(snapshot)
    ]
