"""What is left of forgotten records: their slots' numbers, their ids, and hashes of their keys."""

import hashlib
import re
from collections.abc import Collection

from agidb._store import dead, derived_ids, postings
from agidb._store.shadows import Rows, listed
from agidb._store.store import AMONG, Snapshot, Transaction

_WITH_IDS = {"claims": "episode", "records": "seq", "frames": "seq", "traces": "seq"}
_STEM = re.compile(r"import:[0-9a-f]{16}/")  # shared by the keys of imports with the same words
_DIGEST_BYTES, _STEM_BYTES = 12, 8

WAYS_BACK = "use `agidb restore` (within 30 days, unless erased), another namespace, or `observe`"


def bury(transaction: Transaction, episodes: Collection[int]) -> None:
    """Call it once they have left their table."""
    transaction.run(
        "INSERT INTO dead_slots SELECT space, first_slot, passages, 'forgotten'"
        f" FROM forgotten_episodes WHERE seq {AMONG}",
        listed(episodes),
    )
    _count(transaction, "forgotten_episodes", episodes, -1)


def unbury(transaction: Transaction, episodes: Collection[int]) -> None:
    """Call it once they are back in their table."""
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


def engrave(transaction: Transaction, rows: Rows) -> None:
    """For hidden rows that are about to be deleted. Their slots leave the inverted index."""
    space, salt = transaction.space, own_salt(transaction)
    episodes = transaction.rows(
        f"SELECT id, key, first_slot, passages FROM forgotten_episodes WHERE seq {AMONG}",
        listed(rows["episodes"]),
    )
    transaction.run_many(
        "INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)",
        [(space, id, key and key_digest(key, salt)) for id, key, _, _ in episodes],
    )
    for table, column in _WITH_IDS.items():
        transaction.run(
            f"INSERT OR IGNORE INTO tombstones SELECT space, id, NULL FROM forgotten_{table}"
            f" WHERE {column} {AMONG}",
            listed(rows["episodes" if table == "claims" else table]),
        )
    transaction.run_many(
        "INSERT OR IGNORE INTO tombstones VALUES (?, ?, NULL)",
        [
            (space, one.id)
            for one in derived_ids.given(transaction, hidden=True)
            if one.seq in rows.get(one.table, ())
        ],
    )
    if not episodes:
        return
    _, _, firsts, lengths = zip(*episodes, strict=True)
    postings.remove(transaction, dead.as_bits(dead.slots_of(firsts, lengths)))
    transaction.run(
        f"UPDATE dead_slots SET state = 'erased' WHERE space = ? AND first_slot {AMONG}",
        *(space, listed(firsts)),
    )


def erased_ids(snapshot: Snapshot, ids: Collection[str]) -> set[str]:
    return set(
        snapshot.column(
            f"SELECT id FROM tombstones WHERE {snapshot.in_spaces} AND id {AMONG}",
            *(*snapshot.space_numbers, listed(ids)),
        )
    )


def forgotten_keys(snapshot: Snapshot, keys: Collection[str]) -> set[str]:
    """Those that an unlearned or erased episode had. An import must not bring it back."""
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


def is_stem_forgotten(snapshot: Snapshot, key: str) -> bool:
    """Whether an unlearned or erased episode had a key with the same stem as this one."""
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
    """The store's own, and those of the stores that tombstones have come from."""
    return snapshot.column("SELECT value FROM settings WHERE name GLOB 'salt*' ORDER BY name")


def add_salt(transaction: Transaction, salt: bytes) -> None:
    transaction.run("INSERT INTO settings VALUES (?, ?)", f"salt {salt.hex()}", salt)


def own_salt(snapshot: Snapshot) -> bytes:
    salt: bytes = snapshot.value("SELECT value FROM settings WHERE name = 'salt'")
    return salt


def key_digest(key: str, salt: bytes) -> bytes:
    """Keys that share a stem get digests that start alike, so one tombstone answers for both."""
    start = _hashed(stem[0], salt, _STEM_BYTES) if (stem := _STEM.match(key)) else b""
    return start + _hashed(key, salt, _DIGEST_BYTES - len(start))


def _hashed(text: str, salt: bytes, size: int) -> bytes:
    return hashlib.blake2b(text.encode(), salt=salt, digest_size=size).digest()
