"""What is left of forgotten records: their slots' numbers, their ids, and hashes of their keys."""

import hashlib
from collections.abc import Collection

from agidb._store import dead, derived_ids, postings
from agidb._store.shadows import AMONG, Rows, listed
from agidb._store.store import Snapshot, Transaction

_WITH_IDS = {"claims": "episode", "records": "seq", "frames": "seq", "traces": "seq"}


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


def salts(snapshot: Snapshot) -> list[bytes]:
    """The store's own, and those of the stores that tombstones have come from."""
    return snapshot.column("SELECT value FROM settings WHERE name GLOB 'salt*' ORDER BY name")


def add_salt(transaction: Transaction, salt: bytes) -> None:
    transaction.run("INSERT INTO settings VALUES (?, ?)", f"salt {salt.hex()}", salt)


def own_salt(snapshot: Snapshot) -> bytes:
    salt: bytes = snapshot.value("SELECT value FROM settings WHERE name = 'salt'")
    return salt


def key_digest(key: str, salt: bytes) -> bytes:
    return hashlib.blake2b(key.encode(), salt=salt, digest_size=12).digest()
