"""The inverted index: for each namespace and term, the slots that hold it, in order.

Filters use it too. A session, a speaker, a source, a metadata value and the namespace itself each
have a term that no text can produce, so a filter is an intersection of lists. Those lists have one
entry an episode, for its first slot, whose impact says whether more slots follow.
"""

import hashlib
import json
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from agidb._base.arguments import comparable
from agidb._kernel.postings import IMPACT_BITS, without
from agidb._store.store import Snapshot, Transaction, marks

MAX_SLOTS = 1 << (32 - IMPACT_BITS)
EVERY_EPISODE = " "

_TAIL_BYTES = 512  # a longer row would spill out of its page
_BLOCK_BYTES = 16_384  # long enough to read quickly, short enough to rewrite
_LISTS_AT_ONCE = 4096


def filter_terms(
    session_id: str | None, speaker: str | None, source: str | None, metadata: str | None
) -> list[str]:
    labels = {"session": session_id, "speaker": speaker, "source": source}
    tests = [f"{kind}={label}" for kind, label in labels.items() if label is not None]
    tests += comparable(metadata)
    return [" " + hashlib.blake2b(test.encode(), digest_size=12).hexdigest() for test in tests]


def append(transaction: Transaction, entries: Mapping[str, list[int]]) -> None:
    space = transaction.space
    transaction.run_many(
        "INSERT INTO terms VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET count = count + excluded.count, tail = CAST(tail || excluded.tail AS BLOB)",
        [
            (space, term, len(entries[term]), array("I", entries[term]).tobytes())
            for term in sorted(entries)
        ],
    )
    for term, tail in transaction.rows(
        "SELECT term, tail FROM terms WHERE space = ?"
        " AND term IN (SELECT value FROM json_each(?)) AND length(tail) >= ?",
        space,
        json.dumps(list(entries)),
        _TAIL_BYTES,
    ):
        _move_to_block(transaction, term, tail)


def _move_to_block(transaction: Transaction, term: str, tail: bytes) -> None:
    key = (transaction.space, term)
    last, size = transaction.value(
        "SELECT seq, length(entries) FROM postings WHERE space = ? AND term = ?"
        " ORDER BY seq DESC LIMIT 1",
        *key,
    ) or (None, _BLOCK_BYTES)
    if size < _BLOCK_BYTES:
        transaction.run(
            "UPDATE postings SET entries = CAST(entries || ? AS BLOB) WHERE seq = ?", tail, last
        )
    else:
        transaction.run("INSERT INTO postings VALUES (NULL, ?, ?, ?)", *key, tail)
    transaction.run("UPDATE terms SET tail = x'' WHERE space = ? AND term = ?", *key)


def term_rows(snapshot: Snapshot, terms: Sequence[str]) -> dict[str, tuple[int, bytes]]:
    """Return each known term's stored count, and the last of its entries if one space has them."""
    found: dict[str, tuple[int, bytes]] = {}
    for first in range(0, len(terms), _LISTS_AT_ONCE):
        some = terms[first : first + _LISTS_AT_ONCE]
        for term, count, tail in snapshot.rows(
            f"SELECT term, count, tail FROM terms WHERE {snapshot.in_spaces}"
            f" AND term IN ({marks(some)})",
            *snapshot.space_numbers,
            *some,
        ):
            found[term] = (found[term][0] + count, b"") if term in found else (count, tail)
    return found


def counts(snapshot: Snapshot, terms: Iterable[str]) -> dict[str, int]:
    """Count the passages that hold each term. Unknown terms are left out."""
    found = {term: count for term, (count, _) in term_rows(snapshot, list(set(terms))).items()}
    if (dead := snapshot.dead()) and dead.in_postings:
        sizes = zip(found, map(len, entries(snapshot, list(found))), strict=True)
        return {term: size for term, size in sizes if size}
    return found


def entries(snapshot: Snapshot, terms: Sequence[str]) -> list[NDArray[np.uint32]]:
    """Return each term's posting list, without the entries of unlearned episodes."""
    lists = stored_entries(snapshot, terms)
    if (dead := snapshot.dead()) and dead.in_postings:
        return [without(one, dead.bits) for one in lists]
    return lists


def stored_entries(snapshot: Snapshot, terms: Sequence[str]) -> list[NDArray[np.uint32]]:
    if len(terms) > _LISTS_AT_ONCE:  # SQLite limits the values bound to one statement
        half = len(terms) // 2
        return stored_entries(snapshot, terms[:half]) + stored_entries(snapshot, terms[half:])
    where = f"WHERE {snapshot.in_spaces} AND term IN ({marks(terms)})"
    bindings = (*snapshot.space_numbers, *terms)
    blocks: dict[str, list[bytes]] = defaultdict(list)
    for term, block in snapshot.rows(
        f"SELECT term, entries FROM postings {where} ORDER BY space, term, seq", *bindings
    ) + snapshot.rows(f"SELECT term, tail FROM terms {where}", *bindings):
        blocks[term].append(block)
    lists = [np.frombuffer(b"".join(blocks[term]), np.uint32) for term in terms]
    return [np.sort(one, kind="stable") for one in lists] if len(snapshot.spaces) > 1 else lists


def slots_with_all(snapshot: Snapshot, terms: Sequence[str]) -> NDArray[np.uint32]:
    """Return every slot, ascending, of the episodes that have all these filter terms."""
    sizes = counts(snapshot, terms)
    if len(sizes) < len(set(terms)):
        return np.empty(0, np.uint32)
    rarest, *others = sorted(sizes, key=sizes.__getitem__)
    kept = entries(snapshot, [rarest])[0]
    for term in others:
        other = entries(snapshot, [term])[0]
        kept = kept[other.take(other.searchsorted(kept), mode="clip") == kept]
    return episode_slots(snapshot, kept)


def episode_slots(snapshot: Snapshot, listed: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Return every slot of the episodes in a filter term's list."""
    firsts = listed >> np.uint32(IMPACT_BITS)
    long = np.flatnonzero(listed & 1)
    if not len(long):
        return firsts
    lengths = np.ones(len(firsts), np.uint32)
    lengths[long] = snapshot.slots.rows(firsts[long])["passages"]
    return snapshot.slots.runs(firsts, lengths)


def remove(transaction: Transaction, dead: NDArray[np.uint8]) -> None:
    """Take the slots whose bits are set out of every list, and drop the terms that are left empty.

    All of the namespace's lists are read, so that nothing depends on cutting a text as it once was.
    """
    space, lost = transaction.space, Counter[str]()
    blocks, tails = [], []
    for seq, term, block in transaction.stream(
        "SELECT seq, term, entries FROM postings WHERE space = ?", space
    ):
        if len(kept := without(np.frombuffer(block, np.uint32), dead).tobytes()) < len(block):
            blocks.append((kept, seq))
            lost[term] += (len(block) - len(kept)) // 4
    rows = transaction.stream("SELECT term, tail FROM terms WHERE space = ?", space)
    while batch := list(islice(rows, _LISTS_AT_ONCE)):
        joined = np.frombuffer(b"".join([tail for _, tail in batch]), np.uint32)
        going = np.isin(joined >> IMPACT_BITS, without(joined, dead) >> IMPACT_BITS, invert=True)
        ends = np.cumsum([len(tail) // 4 for _, tail in batch])
        for at in np.unique(ends.searchsorted(np.flatnonzero(going), "right")).tolist():
            term, tail = batch[at]
            kept = without(np.frombuffer(tail, np.uint32), dead).tobytes()
            tails.append((kept, space, term))
            lost[term] += (len(tail) - len(kept)) // 4
    run = transaction.run_many
    run("UPDATE postings SET entries = ? WHERE seq = ?", [row for row in blocks if row[0]])
    run("DELETE FROM postings WHERE seq = ?", [(seq,) for kept, seq in blocks if not kept])
    run("UPDATE terms SET tail = ? WHERE space = ? AND term = ?", tails)
    run(
        "UPDATE terms SET count = count - ? WHERE space = ? AND term = ?",
        [(count, space, term) for term, count in lost.items()],
    )
    transaction.run("DELETE FROM terms WHERE space = ? AND count = 0", space)
