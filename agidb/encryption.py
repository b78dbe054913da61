"""Making keys, changing a store's keys, and encrypting or decrypting a store that exists.

A key is 32 bytes, a passphrase, or the `Path` of a key file. Where a store's current `key` is None,
it is the file that `AGIDB_KEY_FILE` names.
"""

import os
from pathlib import Path

from agidb._base import arguments, key_files
from agidb._base.key_files import GivenKey, checked_secret, given_or_default
from agidb._maintenance import encryption
from agidb._store.encryption.key_ring import MAIN, RECOVERY
from agidb._store.folder import checked_path
from agidb.errors import EncryptionKeyError
from agidb.types.maintenance import EncryptionStatus

__all__ = ["change_key", "create_key", "decrypt", "encrypt", "rotate", "set_recovery_key", "status"]


def create_key(path: str | os.PathLike[str], *, keychain: bool = False) -> Path:
    """Write a random key to a new file that only its owner can read, and return the file.

    Args:
        path: The new file.
        keychain: Put the key in the system keychain, and only the entry's name in the file.
    """
    in_keychain = arguments.checked_flag("keychain", keychain)
    return key_files.create(checked_path(path), keychain=in_keychain)


def status(store: str | os.PathLike[str]) -> EncryptionStatus:
    """Return how a store is encrypted. This needs no key.

    Args:
        store: The store's folder.
    """
    return encryption.status(checked_path(store))


def encrypt(store: str | os.PathLike[str], key: GivenKey | None = None) -> EncryptionStatus:
    """Encrypt a plain store, whole or not at all. Nothing may have it open.

    Earlier backups, exports and vaults stay plain, and so may the disk's freed blocks.

    Args:
        store: The store's folder.
        key: The key to encrypt with. Default: the file that `AGIDB_KEY_FILE` names.
    """
    path = checked_path(store)
    if (secret := given_or_default(key, path)) is None:
        raise EncryptionKeyError(
            "there is no key to encrypt with; make one with `agidb key create FILE`, and name it "
            f"with --key-file or {key_files.VARIABLE}"
        )
    encryption.encrypt(path, secret)
    return status(path)


def decrypt(store: str | os.PathLike[str], key: GivenKey | None = None) -> EncryptionStatus:
    """Decrypt a store, whole or not at all. Nothing may have it open.

    Args:
        store: The store's folder.
        key: The store's key. Default: the file that `AGIDB_KEY_FILE` names.
    """
    path = checked_path(store)
    encryption.decrypt(path, given_or_default(key, path))
    return status(path)


def change_key(
    store: str | os.PathLike[str], key: GivenKey | None = None, *, new_key: GivenKey
) -> EncryptionStatus:
    """Replace a store's key, at once and while it is in use. Earlier backups keep the old one.

    Args:
        store: The store's folder.
        key: The current key or the recovery key. Default: the file that `AGIDB_KEY_FILE` names.
        new_key: The key that opens the store from now on.
    """
    path = checked_path(store)
    encryption.set_key(path, given_or_default(key, path), MAIN, checked_secret(new_key, path))
    return status(path)


def set_recovery_key(
    store: str | os.PathLike[str], key: GivenKey | None = None, *, recovery_key: GivenKey | None
) -> EncryptionStatus:
    """Set a second key that opens a store, in place of any earlier recovery key.

    Args:
        store: The store's folder.
        key: The store's key. Default: the file that `AGIDB_KEY_FILE` names.
        recovery_key: The second key, or None to remove it.
    """
    path = checked_path(store)
    recovery = None if recovery_key is None else checked_secret(recovery_key, path)
    encryption.set_key(path, given_or_default(key, path), RECOVERY, recovery)
    return status(path)


def rotate(
    store: str | os.PathLike[str],
    key: GivenKey | None = None,
    *,
    recovery_key: GivenKey | None = None,
) -> EncryptionStatus:
    """Encrypt a store again under a new data key, whole or not at all.

    Nothing may have it open. The keys that open it stay the same.

    Args:
        store: The store's folder.
        key: The store's key. Default: the file that `AGIDB_KEY_FILE` names.
        recovery_key: The store's recovery key, which must be given if it has one.
    """
    path = checked_path(store)
    recovery = None if recovery_key is None else checked_secret(recovery_key, path)
    encryption.rotate(path, given_or_default(key, path), recovery)
    return status(path)
