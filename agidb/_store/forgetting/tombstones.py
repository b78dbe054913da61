"""What is left of forgotten records: their slots' numbers, their ids, and hashes of their keys.

A tombstone with no cause is final: its record was erased on request. Any other stands only while
one of its causes does. A cause is `LOCAL`, or the origin of an unlearning, which a restore ends.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from agidb._store.forgetting import derived_ids, unlearnings
from agidb._store.forgetting.shadows import Rows, listed
from agidb._store.index import dead_slots, postings
from agidb._store.store import AMONG, Snapshot, Transaction

_WITH_IDS = {"claims": "episode", "records": "seq", "frames": "seq", "traces": "seq"}
_STEM = re.compile(r"import:[0-9a-f]{16}/")  # shared by the keys of imports with the same words
_DIGEST_BYTES, _STEM_BYTES = 12, 8

LOCAL = "local"
"""The cause of what was erased from this store alone, as by its retention period."""

_AGAIN = "--include-forgotten (include_forgotten=True) stores it anew"
UNLEARNED = f"was unlearned; `agidb restore` brings it back, and {_AGAIN}"
ERASED = f"was erased, expired or forgotten elsewhere; {_AGAIN}"


class Tombstone(NamedTuple):
    id: str
    erased: bool
    key_digest: bytes | None
    cause: str | None


def hide_slots(transaction: Transaction, episodes: Collection[int]) -> None:
    """Keep these episodes' slots out of searches. Call it once they have left their table."""
    transaction.run(
        "INSERT INTO dead_slots SELECT space, first_slot, passages, 'forgotten'"
        f" FROM forgotten_episodes WHERE seq {AMONG}",
        listed(episodes),
    )
    _count(transaction, "forgotten_episodes", episodes, -1)


def reveal_slots(transaction: Transaction, episodes: Collection[int]) -> None:
    """Let searches find these episodes' slots again. Call it once they are back in their table."""
    transaction.run(
        "DELETE FROM dead_slots WHERE space = ?"
        f" AND first_slot IN (SELECT first_slot FROM episodes WHERE seq {AMONG})",
        *(transaction.space, listed(episodes)),
    )
    _count(transaction, "episodes", episodes, 1)


def _count(transaction: Transaction, table: str, episodes: Collection[int], sign: int) -> None:
    count, passages = transaction.value(
        f"SELECT count(*), ifnull(sum(passages), 0) FROM {table} WHERE seq {AMONG}",
        listed(episodes),
    )
    transaction.run(
        "UPDATE spaces SET episodes = episodes + ?, passages = passages + ? WHERE space = ?",
        *(sign * count, sign * passages, transaction.space),
    )
    transaction.raise_forgettings()


def create(transaction: Transaction, rows: Rows, cause: str | None) -> None:
    """Leave tombstones for hidden rows that are about to be deleted, and unindex their slots."""
    space, salt = transaction.space, own_salt(transaction)
    episodes = transaction.rows(
        f"SELECT id, key, first_slot, passages FROM forgotten_episodes WHERE seq {AMONG}",
        listed(rows["episodes"]),
    )
    digests = {id: key and key_digest(key, salt) for id, key, _, _ in episodes}
    for table, column in _WITH_IDS.items():
        query = f"SELECT id FROM forgotten_{table} WHERE {column} {AMONG}"
        seqs = listed(rows["episodes" if table == "claims" else table])
        digests |= dict.fromkeys(transaction.column(query, seqs))
    for one in derived_ids.of_rows(transaction, hidden=True):
        if one.seq in rows.get(one.table, ()):
            digests[one.id] = None
    transaction.run_many(
        "INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)",
        [(space, *one) for one in digests.items()],
    )
    if cause:  # other devices must still hear of the unlearnings that held these rows
        causes = [(id, id if cause == unlearnings.UNNAMED else cause, True) for id in digests]
        holds = unlearnings.holds_on(transaction, rows, digests)
        causes += [(hold.id, hold.origin, False) for hold in holds]
        transaction.run_many(
            "INSERT OR IGNORE INTO tombstone_causes VALUES (?, ?, ?, ?)",
            [(space, *one) for one in causes],
        )
    if not episodes:
        return
    _, _, firsts, lengths = zip(*episodes, strict=True)
    postings.remove(transaction, dead_slots.as_bits(dead_slots.slots_of(firsts, lengths)))
    transaction.run(
        f"UPDATE dead_slots SET state = 'erased' WHERE space = ? AND first_slot {AMONG}",
        *(space, listed(firsts)),
    )


def add(transaction: Transaction, tombstone: Tombstone) -> bool:
    """Store another store's tombstone for a record that is not here. Return whether it is news."""
    id, erased, digest, cause = tombstone
    key, changes = (transaction.space, id), transaction.connection.total_changes()
    transaction.run("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", *key, digest)
    if cause is None:
        make_final(transaction, [id])
    elif transaction.connection.changes() or causes_of(transaction, id):
        transaction.run(
            "INSERT INTO tombstone_causes VALUES (?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET erased = 1 WHERE excluded.erased > erased",
            *(*key, cause, erased),
        )
    return transaction.connection.total_changes() > changes


def causes_of(snapshot: Snapshot, id: str) -> list[str]:
    query = f"SELECT cause FROM tombstone_causes WHERE {snapshot.in_spaces} AND id = ?"
    return snapshot.column(query, *snapshot.space_numbers, id)


def make_final(transaction: Transaction, ids: Collection[str] | None) -> None:
    """Have these tombstones, or all of the namespace's, erase everywhere and for good."""
    query, space = "DELETE FROM tombstone_causes WHERE space = ?", transaction.space
    if ids is None:
        transaction.run(query, space)
    else:
        transaction.run(f"{query} AND id {AMONG}", space, listed(ids))


def end_causes(transaction: Transaction, causes: Collection[str]) -> None:
    """Remove these causes, and the tombstones that have no other."""
    query = f"DELETE FROM tombstone_causes WHERE space = ? AND cause {AMONG} RETURNING id"
    _drop_if_causeless(transaction, transaction.column(query, transaction.space, listed(causes)))


def end_local(transaction: Transaction, ids: Collection[str]) -> None:
    """Let these records in again, if they were only erased from this store."""
    query = (
        f"DELETE FROM tombstone_causes WHERE space = ? AND cause = ? AND id {AMONG} RETURNING id"
    )
    _drop_if_causeless(
        transaction, transaction.column(query, transaction.space, LOCAL, listed(ids))
    )


def _drop_if_causeless(transaction: Transaction, ids: Collection[str]) -> None:
    transaction.run(
        f"DELETE FROM tombstones AS t WHERE space = ? AND id {AMONG} AND NOT EXISTS"
        " (SELECT 1 FROM tombstone_causes WHERE (space, id) = (t.space, t.id))",
        *(transaction.space, listed(ids)),
    )


def every(snapshot: Snapshot) -> Iterator[Tombstone]:
    """Yield the namespace's tombstones, once for each cause, and one for each unlearned id."""
    salt = own_salt(snapshot)
    for row in snapshot.stream(
        "SELECT id, ifnull(erased, 1), key_digest, cause FROM tombstones"
        f" LEFT JOIN tombstone_causes USING (space, id) WHERE {snapshot.in_spaces} ORDER BY id",
        *snapshot.space_numbers,
    ):
        yield Tombstone(*row)
    keys = dict(snapshot.stream("SELECT id, key FROM forgotten_episodes WHERE key NOT NULL"))
    for id, origin in dict.fromkeys(hold[:2] for hold in unlearnings.holds(snapshot)):
        yield Tombstone(id, False, key_digest(keys[id], salt) if id in keys else None, origin)


def erased_ids(snapshot: Snapshot, ids: Collection[str]) -> set[str]:
    return set(
        snapshot.column(
            f"SELECT id FROM tombstones WHERE {snapshot.in_spaces} AND id {AMONG}",
            *(*snapshot.space_numbers, listed(ids)),
        )
    )


def forgotten_keys(snapshot: Snapshot, keys: Collection[str]) -> set[str]:
    """Return the keys that a forgotten episode had, so that an import does not bring it back."""
    if not any(space.forgettings for space in snapshot.spaces):
        return set()
    known, spaces = salts(snapshot), snapshot.space_numbers
    return {
        key
        for key in keys
        for salt in known
        if snapshot.value(
            f"SELECT 1 FROM forgotten_episodes WHERE {snapshot.in_spaces} AND key = ? UNION ALL"
            f" SELECT 1 FROM tombstones WHERE {snapshot.in_spaces} AND key_digest = ? LIMIT 1",
            *(*spaces, key, *spaces, key_digest(key, salt)),
        )
    }


def why_skipped(snapshot: Snapshot, key: str) -> str:
    """Return what to tell a user whose import is kept from using a forgotten key."""
    start = stem[0] if (stem := _STEM.match(key)) else f"{key}#"
    is_restorable = snapshot.value(
        f"SELECT 1 FROM forgotten_episodes WHERE {snapshot.in_spaces}"
        " AND (key = ? OR key BETWEEN ? AND ?) LIMIT 1",
        *(*snapshot.space_numbers, key, start, f"{start}~"),
    )
    return UNLEARNED if is_restorable else ERASED


def is_stem_forgotten(snapshot: Snapshot, key: str) -> bool:
    """Return whether an unlearned or erased episode had a key with the same stem as this one."""
    stem = _STEM.match(key)
    if not stem or not any(space.forgettings for space in snapshot.spaces):
        return False
    query = f"SELECT 1 FROM {{}} WHERE {snapshot.in_spaces} AND {{}} BETWEEN ? AND ? LIMIT 1"
    starts = [_hashed(stem[0], salt, _STEM_BYTES) for salt in salts(snapshot)]
    ranges: list[tuple[str, str, str | bytes, str | bytes]] = [
        ("forgotten_episodes", "key", stem[0], f"{stem[0]}~"),
        *(("tombstones", "key_digest", one, one.ljust(_DIGEST_BYTES, b"\xff")) for one in starts),
    ]
    return any(
        snapshot.value(query.format(table, column), *snapshot.space_numbers, least, most)
        for table, column, least, most in ranges
    )


def salts(snapshot: Snapshot) -> list[bytes]:
    """Return the store's own salt, and those of the stores that tombstones have come from."""
    return snapshot.column("SELECT value FROM settings WHERE name GLOB 'salt*' ORDER BY name")


def add_salt(transaction: Transaction, salt: bytes) -> None:
    transaction.run("INSERT INTO settings VALUES (?, ?)", f"salt {salt.hex()}", salt)


def own_salt(snapshot: Snapshot) -> bytes:
    salt: bytes = snapshot.value("SELECT value FROM settings WHERE name = 'salt'")
    return salt


def key_digest(key: str, salt: bytes) -> bytes:
    """Hash a key. Keys that share a stem get digests that start alike, so one finds the others."""
    start = _hashed(stem[0], salt, _STEM_BYTES) if (stem := _STEM.match(key)) else b""
    return start + _hashed(key, salt, _DIGEST_BYTES - len(start))


def _hashed(text: str, salt: bytes, size: int) -> bytes:
    return hashlib.blake2b(text.encode(), salt=salt, digest_size=size).digest()
