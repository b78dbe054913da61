"""A store's data key, and keys.json, which holds it wrapped by each key that opens the store."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import field
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import quote, urlencode

import apsw

from agidb._base.atomic_write import replace_file, sync_folder
from agidb._base.key_files import KEY_BYTES, VARIABLE, Secret
from agidb._store.folder import (
    DATABASE,
    KEYS,
    KEYS_LOCK,
    MANIFEST,
    NEXT_DATABASE,
    NEXT_KEYS,
    read_manifest,
)
from agidb._store.locks import busy_handler, gate
from agidb.errors import DamagedStoreError, EncryptionKeyError, InputError, StoreError
from agidb.types._frozen import frozen

MAIN, RECOVERY = "main", "recovery"

_VERSION = 1
_MIN_PASSPHRASE = 12
_SALT_BYTES = 16
_CIPHER_VFS = "multipleciphers-"


class Wrapped(NamedTuple):
    """The data key, sealed with one key. `salt` and `sealed` are hexadecimal."""

    kind: str
    salt: str
    sealed: str


class StoredKeys(NamedTuple):
    """What keys.json holds."""

    id: str
    wrapped: dict[str, Wrapped]
    """By role: `MAIN`, and perhaps `RECOVERY`."""


@frozen
class KeyRing:
    """The keys of an open encrypted store."""

    id: str
    """Names the data key, and is no secret."""
    data_key: bytes = field(repr=False)
    secret: Secret = field(repr=False)
    """The caller's own key or passphrase, for what must open on another machine."""

    @classmethod
    def new(cls, secret: Secret) -> Self:
        require_ciphers()
        return cls(os.urandom(_SALT_BYTES).hex(), os.urandom(KEY_BYTES), checked_new(secret))

    def subkey(self, purpose: str) -> bytes:
        """Derive 32 bytes for one purpose. They outlast a change of key, but not a rotation."""
        from agidb._store.encryption.ciphers import derive

        return derive(self.data_key, bytes.fromhex(self.id), purpose)

    def wrapped_by(self, secret: Secret) -> Wrapped:
        from agidb._store.encryption.ciphers import Cipher, derive

        salt = os.urandom(_SALT_BYTES)
        cipher = Cipher(derive(checked_new(secret), salt, "wrapping"))
        sealed = cipher.seal(self.data_key, self.id.encode())
        return Wrapped(_kind_of(secret), salt.hex(), sealed.hex())


def checked_new(secret: Secret) -> Secret:
    if isinstance(secret, str) and len(secret) < _MIN_PASSPHRASE:
        raise InputError(f"a passphrase needs at least {_MIN_PASSPHRASE} characters")
    return secret


def require_ciphers() -> None:
    """Refuse plain APSW, which ignores a key and writes plain text."""
    if not hasattr(apsw, "mc_version"):
        raise StoreError(
            "encryption needs apsw-sqlite3mc, and plain APSW is installed in its place; run: "
            "pip uninstall -y apsw apsw-sqlite3mc && pip install apsw-sqlite3mc"
        )


def database_uri(file: Path, keys: KeyRing | None, purpose: str = "database", **query: str) -> str:
    """Return the URI that opens a database.

    The key goes there, and not in a pragma, so that it is set before a host's connection hooks run.
    """
    if keys:
        # The library's AEGIS is quicker, but accepts a database whose header was altered.
        query |= {"cipher": "chacha20", "key": f"raw:{keys.subkey(purpose).hex()}"}
        # Under any other VFS, such as a host's own default, the key would be ignored.
        vfs = query.get("vfs") or apsw.vfs_names()[0]
        query["vfs"] = _CIPHER_VFS + vfs.removeprefix(_CIPHER_VFS)
    return f"{file.as_uri()}?{urlencode(query, safe=':', quote_via=quote)}"


def unlock(folder: Path, secret: Secret | None) -> KeyRing | None:
    """Return the keys of an encrypted store, or None for a plain one or where there is none yet."""
    if secret is not None:
        require_ciphers()
    if not (stored := read(folder)):
        if secret is not None and (folder / DATABASE).exists():
            if read(folder):  # another process has just created it
                return unlock(folder, secret)
            raise EncryptionKeyError(
                f"a key was given, but {folder} is not encrypted; run `agidb encrypt`, or open it "
                f"without the key (is {VARIABLE} set?)"
            )
        return None
    if secret is None:
        raise EncryptionKeyError(
            f"{folder} is encrypted, and no key was given; name its key file with --key-file or "
            f"{VARIABLE}, or pass encryption_key="
        )
    if keys := unwrap(stored, secret):
        return keys
    raise EncryptionKeyError(
        f"that {_kind_of(secret)} does not open {folder}; give its current "
        f"{stored.wrapped[MAIN].kind}{', or its recovery key' * (RECOVERY in stored.wrapped)}"
    )


def unwrap(stored: StoredKeys, secret: Secret) -> KeyRing | None:
    from agidb._store.encryption.ciphers import Cipher, derive

    for kind, salt, sealed in stored.wrapped.values():
        if kind == _kind_of(secret):
            cipher = Cipher(derive(secret, bytes.fromhex(salt), "wrapping"))
            if data_key := cipher.unseal(bytes.fromhex(sealed), stored.id.encode()):
                return KeyRing(stored.id, data_key, secret)
    return None


def require_current(folder: Path, keys: KeyRing | None) -> StoredKeys | None:
    """Refuse keys that the store no longer has, which SQLite would report as damage."""
    stored = read(folder)
    if (stored and stored.id) != (keys and keys.id):
        raise EncryptionKeyError(
            f"{folder} has been encrypted, decrypted or given a new data key since it was opened; "
            "open it again"
        )
    return stored


def read(folder: Path) -> StoredKeys | None:
    """Read the keys that fit the database. A conversion commits by renaming `NEXT_DATABASE`."""
    if (folder / NEXT_KEYS).exists() and not (folder / NEXT_DATABASE).exists():
        with suppress(FileNotFoundError):
            return _parsed(folder / NEXT_KEYS)
    try:
        return _parsed(folder / KEYS)
    except (FileNotFoundError, NotADirectoryError):
        if not ((folder / MANIFEST).exists() and read_manifest(folder).get("encrypted")):
            return None
    with suppress(FileNotFoundError):  # another process has just encrypted it
        return _parsed(folder / KEYS)
    raise DamagedStoreError(f"{folder} has lost its {KEYS}; copy that file from a backup")


def is_unsettled(folder: Path) -> bool:
    return (folder / NEXT_KEYS).exists() or (folder / NEXT_DATABASE).exists()


def settle(folder: Path) -> None:
    """Finish a conversion that has committed, or remove one that has not. Hold the write lock."""
    if (folder / NEXT_DATABASE).exists():
        (folder / NEXT_KEYS).unlink(missing_ok=True)
        sync_folder(folder)  # or it might outlive the database, and count as committed
        for end in ("-journal", "-wal", "-shm", ""):
            (folder / f"{NEXT_DATABASE}{end}").unlink(missing_ok=True)
    elif (folder / NEXT_KEYS).exists():
        if _parsed(folder / NEXT_KEYS):
            os.replace(folder / NEXT_KEYS, folder / KEYS)
        else:
            (folder / KEYS).unlink(missing_ok=True)
            sync_folder(folder)
            (folder / NEXT_KEYS).unlink()
        sync_folder(folder)


def write(file: Path, stored: StoredKeys | None) -> None:
    """Replace a file of keys durably. None says that the store is not encrypted."""
    content = None
    if stored:
        wrapped = {role: one._asdict() for role, one in stored.wrapped.items()}
        content = {"version": _VERSION, "id": stored.id, "keys": wrapped, "crc": _crc(stored)}
    like = file.stat() if file.exists() else None
    replace_file(file, json.dumps(content, indent=2).encode() + b"\n", 0o600, like)
    sync_folder(file.parent)


def create(folder: Path, secret: Secret) -> KeyRing | None:
    """Give keys to a store that has no database yet, unless another process has done so."""
    keys = KeyRing.new(secret)
    stored = StoredKeys(keys.id, {MAIN: keys.wrapped_by(secret)})
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with changing(folder):
        if not ((folder / KEYS).exists() or (folder / DATABASE).exists()):
            write(folder / KEYS, stored)
            return keys
    return unlock(folder, secret)


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Keep others from changing the keys, and from opening the database, meanwhile."""
    import filelock  # slow to import

    with filelock.FileLock(folder / KEYS_LOCK, mode=0o600), gate(folder, busy_handler):
        yield


def _parsed(file: Path) -> StoredKeys | None:
    try:
        if (content := json.loads(file.read_bytes())) is None:
            return None
        if content["version"] != _VERSION:
            raise StoreError(f"a newer agidb wrote {file}; upgrade agidb to open the store")
        wrapped = {role: Wrapped(**one) for role, one in content["keys"].items()}
        if _crc(stored := StoredKeys(content["id"], wrapped)) == content["crc"]:
            return stored
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise DamagedStoreError(f"{file} is damaged; copy that file from a backup of the store")


def _crc(stored: StoredKeys) -> int:
    """Tell damage from a wrong key, which look alike to the cipher."""
    return zlib.crc32(json.dumps(stored, sort_keys=True).encode())


def _kind_of(secret: Secret) -> str:
    return "passphrase" if isinstance(secret, str) else "key"
