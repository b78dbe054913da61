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
    """Write a random key to the new file `path`, private to its owner, and return that `Path`.

    With `keychain`, the key goes into the system keychain, and the file only names the entry.
    """
    in_keychain = arguments.checked_flag("keychain", keychain)
    return key_files.create(checked_path(path), keychain=in_keychain)


def status(store: str | os.PathLike[str]) -> EncryptionStatus:
    """Say how the store in the folder `store` is encrypted. It needs no key."""
    return encryption.status(checked_path(store))


def encrypt(store: str | os.PathLike[str], key: GivenKey | None = None) -> EncryptionStatus:
    """Encrypt the plain `store` with `key`, whole or not at all. Nothing may have it open.

    Earlier backups, exports and vaults stay plain, and so may the disk's freed blocks.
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
    """Decrypt the `store` that `key` opens, whole or not at all. Nothing may have it open."""
    path = checked_path(store)
    encryption.decrypt(path, given_or_default(key, path))
    return status(path)


def change_key(
    store: str | os.PathLike[str], key: GivenKey | None = None, *, new_key: GivenKey
) -> EncryptionStatus:
    """Put `new_key` in the place of the key of `store`, at once and while it is in use.

    `key` is the current key or the recovery key. Earlier backups keep the old one.
    """
    path = checked_path(store)
    encryption.set_key(path, given_or_default(key, path), MAIN, checked_secret(new_key, path))
    return status(path)


def set_recovery_key(
    store: str | os.PathLike[str], key: GivenKey | None = None, *, recovery_key: GivenKey | None
) -> EncryptionStatus:
    """Let `recovery_key` open the `store` that `key` opens, in place of any earlier one.

    None removes it.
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
    """Encrypt `store` again under a new data key, whole or not at all. Nothing may have it open.

    Its `key` stays, and so does its `recovery_key`, which must be given if it has one.
    """
    path = checked_path(store)
    recovery = None if recovery_key is None else checked_secret(recovery_key, path)
    encryption.rotate(path, given_or_default(key, path), recovery)
    return status(path)
