"""The audit log: a chain of hashes for each namespace, signed where the store has a key."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from agidb._store.store import Snapshot, Transaction

GENESIS = "0" * 64


class EntryRow(NamedTuple):
    id: str
    position: int
    at: int
    action: str
    reason: str | None
    counts: str
    ids: str
    key_id: str | None
    hash: str = ""
    signature: str | None = None

    def hash_after(self, previous: str, namespace: str) -> str:
        covered = json.dumps([previous, namespace, *self[:-2]], separators=(",", ":"))
        return hashlib.sha256(covered.encode()).hexdigest()


_COLUMNS = ", ".join(EntryRow._fields)


def append(
    transaction: Transaction,
    action: str,
    *,
    reason: str | None = None,
    ids: Iterable[str] = (),
    counts: Mapping[str, int] | None = None,
) -> tuple[int, str]:
    """Add an entry, and return its seq and id. It is permanent, so pass no content."""
    key, space = transaction.audit_key, transaction.spaces[0]
    position, previous = head(transaction, space.number)
    entry = EntryRow(
        *(transaction.new_id("au"), position + 1, transaction.now, str(action), reason),
        counts=json.dumps({name: int(count) for name, count in (counts or {}).items()}),
        ids=json.dumps(list(ids), separators=(",", ":")),
        key_id=key.id if key else None,
    )
    digest = entry.hash_after(previous, space.name)
    seq = transaction.run(
        f"INSERT INTO audit (space, {_COLUMNS}) VALUES (?{', ?' * len(entry)})",
        space.number,
        *entry._replace(hash=digest, signature=key.hmac_of(digest) if key else None),
    )
    return seq, entry.id


def head(snapshot: Snapshot, space: int) -> tuple[int, str]:
    """Return the position and the hash of the last entry."""
    return snapshot.value(
        "SELECT position, hash FROM audit WHERE space = ? ORDER BY position DESC LIMIT 1", space
    ) or (0, GENESIS)


def last_action(snapshot: Snapshot) -> str | None:
    action: str | None = snapshot.value(
        f"SELECT action FROM audit WHERE {snapshot.in_spaces} ORDER BY position DESC LIMIT 1",
        *snapshot.space_numbers,
    )
    return action


def entries(snapshot: Snapshot, space: int, after: int | None = None) -> Iterator[EntryRow]:
    rows = snapshot.stream(
        f"SELECT {_COLUMNS} FROM audit WHERE space = ?1 AND (?2 IS NULL OR position > ?2)"
        " ORDER BY position",
        *(space, after),
    )
    return map(EntryRow._make, rows)
