"""Getting the bytes of deleted rows out of the store's files.

An erasure commits together with a note that it is pending. Every step below can be repeated and
the note goes last, so whoever next opens the store for writing finishes what a crash cut short.

1. The database is rewritten. `secure_delete` zeroes a deleted row, but some versions of SQLite,
   3.51 for one, leave copies of rows in the unused middle of pages that they split or merge.
2. The WAL, which holds old pages, is emptied. That waits for reads that began before the erasure.
3. The slots are zeroed, now that nobody can be reading them, and other signature files are removed.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import apsw

from agidb._store.connections import failures_explained
from agidb._store.folder import SIGNATURES, strays
from agidb._store.index import dead_slots, signatures
from agidb._store.index.signatures import SignatureFile
from agidb._store.store import Store, Transaction
from agidb.errors import StoreError

_ABANDONED_AFTER_S = 24 * 3600


def note_pending(transaction: Transaction) -> None:
    transaction.run("INSERT INTO pending_erasures VALUES (NULL, 0)")


def finish(store: Store, timeout_s: float) -> bool:
    """Finish pending erasures. Return whether all that was erased is now gone from the files."""
    with store.read([]) as snapshot:
        last, rewritten = snapshot.value("SELECT max(seq), min(rewritten) FROM pending_erasures")
    if last is None:
        return True
    store.settle_conversion()
    if not rewritten:
        try:
            store.vacuum()
        except StoreError:  # most likely a full disk, and the other steps need no room
            _finish_rest(store, timeout_s, 0)
            raise
        with store.locked() as connection:
            connection.execute("UPDATE pending_erasures SET rewritten = 1 WHERE seq <= ?", (last,))
    return _finish_rest(store, timeout_s, last)


def remove_leftovers(store: Store) -> None:
    """Remove the bytes of erased rows, replaced signature files, and abandoned drafts."""
    # The store must open on a full disk too. The erasure then stays pending, as `check` says.
    with suppress(StoreError):
        finish(store, timeout_s=0)
    with store.reading() as connection:
        generation = connection.execute("SELECT generation FROM state").get
        signatures.remove_generations_before(store.path, generation)
        signatures.remove_unfinished(store.path, _ABANDONED_AFTER_S)


def obstacle(store: Store) -> str:
    """Describe what has kept `finish` from completing."""
    with store.read([]) as snapshot:
        files = _other_signatures(store, snapshot.generation)
    names = ", ".join(repr(f"{SIGNATURES}/{file.name}") for file in files)
    kept = f", or agidb cannot delete {names} and you must" if files else ""
    return f"another read of the store is still under way{kept}"


def stray_problems(store: Store) -> dict[str, str]:
    """Map each file in the store that agidb did not write to what the user should be told."""
    with failures_explained(store.path):
        return {
            str(store.path / name): (
                f"{name!r} in {store.path} is not agidb's, so no erasure reaches it and it may "
                "hold erased text; look at it, then delete it or move it out of the store"
            )
            for name in strays(store.path)
        }


def _finish_rest(store: Store, timeout_s: float, last_pending: int) -> bool:
    if not store.truncate_log(timeout_s):
        return False
    with store.locked() as connection:
        if not _scrub_signatures(store, connection):
            return False
        connection.execute("DELETE FROM pending_erasures WHERE seq <= ?", (last_pending,))
    return True


def _scrub_signatures(store: Store, connection: apsw.Connection) -> bool:
    """Zero erased slots. Return False if a file could not be removed, as on Windows while open."""
    count, generation = connection.execute("SELECT slots, generation FROM state").get
    file = store.signature_file(generation)
    erased: list[Any] = connection.execute(
        "UPDATE dead_slots SET state = 'blank' WHERE state = 'erased'"
        " RETURNING first_slot, passages"
    ).fetchall()
    file.blank(
        dead_slots.slots_of((first for first, _ in erased), (length for _, length in erased))
    )
    _zero_uncommitted(file, count)
    signatures.remove_other_generations(store.path, generation)
    signatures.remove_unfinished(store.path)
    return not _other_signatures(store, generation)


def _other_signatures(store: Store, generation: int) -> list[Path]:
    others = (path for n, path in signatures.generations(store.path).items() if n != generation)
    return sorted([*others, *signatures.unfinished(store.path)])


def _zero_uncommitted(file: SignatureFile, count: int) -> None:
    """Zero the slots that a failed write left behind, since they may hold the erased text."""
    with suppress(FileNotFoundError), file.open(os.O_RDWR) as slots:
        slots.zero_from(count)
        slots.sync()
