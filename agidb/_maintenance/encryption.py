"""Changing a store's keys, and whether it is encrypted."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agidb._base.key_files import Secret
from agidb._encode.model_catalog import hashes_of
from agidb._store import folder
from agidb._store.connections import failures_explained
from agidb._store.encryption import conversion, key_ring
from agidb._store.encryption.key_ring import MAIN, RECOVERY, KeyRing, StoredKeys
from agidb._store.index.signatures import REBUILD
from agidb._store.integrity import REPAIR
from agidb._store.manifest import update_manifest
from agidb._store.store import Store
from agidb.errors import EncryptionKeyError, InputError, StoreError
from agidb.types.maintenance import EncryptionStatus


def status(path: Path) -> EncryptionStatus:
    with failures_explained(path):
        if not folder.holds_store(path):
            raise StoreError(f"there is no store at {path}; check the path, or write to it")
        if not (stored := key_ring.read(path)):
            return EncryptionStatus(path)
    return EncryptionStatus(path, stored.wrapped[MAIN].kind, RECOVERY in stored.wrapped, stored.id)


def encrypt(path: Path, secret: Secret) -> None:
    if status(path).encrypted:
        _opened(path, secret)  # which finishes a conversion that was cut short
        raise InputError(f"{path} is encrypted already; `agidb key change` changes its key")
    new = KeyRing.new(secret)
    _opened(path, None)
    with _changing(path, None):
        conversion.convert(path, None, new, StoredKeys(new.id, {MAIN: new.wrapped_by(secret)}))
    _opened(path, new)


def decrypt(path: Path, secret: Secret | None) -> None:
    with _unlocked(path, secret) as (keys, _):
        conversion.convert(path, keys, None, None)
    _opened(path, None)


def rotate(path: Path, secret: Secret | None, recovery: Secret | None) -> None:
    with _unlocked(path, secret) as (keys, stored):
        new, wrapped = KeyRing.new(keys.secret), {}
        for role in stored.wrapped:
            given = keys.secret if role == MAIN else recovery
            if given is None or not _opens(stored, role, given):
                raise EncryptionKeyError(
                    f"a new data key must be wrapped by the store's {role} key too; give both "
                    "keys, or first replace or remove the one that is lost"
                )
            wrapped[role] = new.wrapped_by(given)
        if recovery is not None and RECOVERY not in wrapped:
            raise InputError(f"{path} has no recovery key; rotate without one")
        conversion.convert(path, keys, new, StoredKeys(new.id, wrapped))
    _opened(path, new)


def set_key(path: Path, secret: Secret | None, role: str, new: Secret | None) -> None:
    """Give a role another key, or with None take it away."""
    with _unlocked(path, secret) as (keys, stored):
        wrapped = {other: one for other, one in stored.wrapped.items() if other != role}
        if new is not None:
            if any(_opens(stored, other, new) for other in wrapped):
                raise InputError("the key and the recovery key must differ; make another")
            wrapped[role] = keys.wrapped_by(new)
        elif not _opens(stored, MAIN, keys.secret):  # it may be the only one that is left
            raise EncryptionKeyError("a recovery key cannot remove itself; give the store's key")
        key_ring.write(path / folder.KEYS, stored._replace(wrapped=wrapped))


def examined(store: Store) -> tuple[str, list[str]]:
    """Return the state of encryption and its problems, for the doctor."""
    found, problems = status(store.path), []
    if key_ring.is_unsettled(store.path):
        problems.append(f"a conversion was cut short, and may have left a plain copy; {REPAIR}")
    if not found.encrypted:
        return "off; `agidb encrypt` turns it on", problems
    if _bad_summaries(store) and _bad_summaries(store):  # an erasure may be rewriting one
        problems.append(f"a summary in the signature file was altered; {REBUILD}")
    recovery = "a" if found.has_recovery_key else "no"
    return f"on, with a {found.opened_by} and {recovery} recovery key", problems


def _bad_summaries(store: Store) -> bool:
    with store.read([], signatures=True) as snapshot:
        if not snapshot.slot_count:
            return False
        with store.signature_file(snapshot.generation).open(os.O_RDONLY) as file:
            return file.has_bad_summary(snapshot.slot_count)


def _opens(stored: StoredKeys, role: str, secret: Secret) -> bool:
    return bool(key_ring.unwrap(stored._replace(wrapped={role: stored.wrapped[role]}), secret))


def _opened(path: Path, key: Secret | KeyRing | None) -> KeyRing | None:
    """Open the store for a moment, which migrates it and tidies up after a conversion."""
    with closing(Store(path, readonly=False, new_settings=None, key=key)) as store:
        update_manifest(store, hashes_of)
        return store.keys


@contextmanager
def _unlocked(path: Path, secret: Secret | None) -> Iterator[tuple[KeyRing, StoredKeys]]:
    if not status(path).encrypted:
        raise InputError(f"{path} is not encrypted; `agidb encrypt` encrypts it")
    keys = _opened(path, secret)
    with _changing(path, keys) as stored:
        assert keys
        assert stored
        yield keys, stored


@contextmanager
def _changing(path: Path, keys: KeyRing | None) -> Iterator[StoredKeys | None]:
    with failures_explained(path), key_ring.changing(path):
        yield key_ring.require_current(path, keys)
