"""The audit log: a chain of hashes for each namespace, signed where the store has a key."""

import hashlib
import hmac
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple
from weakref import WeakKeyDictionary

from agidb._store.store import Snapshot, Store, Transaction

GENESIS = "0" * 64


class Key:
    """A secret that signs entries. Only its `id` is ever stored."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self.id = self.sign("agidb audit key")[:16]

    def sign(self, text: str) -> str:
        return hmac.new(self._secret, text.encode(), "sha256").hexdigest()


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
_keys: WeakKeyDictionary[Transaction, Key | None] = WeakKeyDictionary()


class AuditedStore(Store):
    """A store whose transactions sign what they append, so that no caller handles the key."""

    audit_key: Key | None = None

    @contextmanager
    def write(
        self, namespace: str, clock: Callable[[], int], patience_s: float | None = None
    ) -> Iterator[Transaction]:
        with super().write(namespace, clock, patience_s) as transaction:
            _keys[transaction] = self.audit_key
            yield transaction


def key_of(store: Store) -> Key | None:
    return store.audit_key if isinstance(store, AuditedStore) else None


def append(
    transaction: Transaction,
    action: str,
    *,
    reason: str | None = None,
    ids: Iterable[str] = (),
    counts: Mapping[str, int] | None = None,
) -> tuple[int, str]:
    """Returns the entry's seq and its id. It is permanent, so pass no content."""
    key, space = _keys.get(transaction), transaction.spaces[0]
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
        *entry._replace(hash=digest, signature=key.sign(digest) if key else None),
    )
    return seq, entry.id


def head(snapshot: Snapshot, space: int) -> tuple[int, str]:
    """The position and the hash of the last entry."""
    return snapshot.value(
        "SELECT position, hash FROM audit WHERE space = ? ORDER BY position DESC LIMIT 1", space
    ) or (0, GENESIS)


def entries(snapshot: Snapshot, space: int, after: int | None = None) -> Iterator[EntryRow]:
    rows = snapshot.stream(
        f"SELECT {_COLUMNS} FROM audit WHERE space = ?1 AND (?2 IS NULL OR position > ?2)"
        " ORDER BY position",
        *(space, after),
    )
    return map(EntryRow._make, rows)
