"""The caller's encryption key: checking it, and the files and keychain entries that hold one."""

import os
import re
from pathlib import Path
from typing import Any

from agidb._base.atomic_write import sync, sync_folder
from agidb._base.extras import import_extra
from agidb._base.text_files import decode
from agidb.errors import EncryptionKeyError, InputError

Secret = bytes | str
"""A key of 32 bytes, or a passphrase."""

GivenKey = bytes | str | os.PathLike[str]
"""32 bytes, a passphrase, or the `Path` of a key file."""

KEY_BYTES = 32
VARIABLE = "AGIDB_KEY_FILE"

_MAX_FILE_BYTES = 4096
_PASSPHRASE, _KEYCHAIN = "passphrase:", "keychain:"
_SERVICE = "agidb"


def checked_secret(given: object, store: Path | None = None) -> Secret:
    """Return the key or passphrase that `given` is or names. A file may not lie in the `store`."""
    if isinstance(given, os.PathLike):
        return _read(_outside(Path(given), store))
    if isinstance(given, bytes | bytearray):
        if len(given) != KEY_BYTES:
            raise InputError(
                f"an encryption key has {KEY_BYTES} bytes, not {len(given):,}; "
                "pass a passphrase as a str, and a key file as a Path"
            )
        return bytes(given)
    if not isinstance(given, str):
        raise InputError(
            f"an encryption key must be bytes, a str or a Path, not {type(given).__name__}"
        )
    if os.path.isfile(os.path.expanduser(given.replace("\0", " "))):
        raise InputError("that passphrase is the name of a file; pass a key file as a Path")
    return given


def given_or_default(given: object, store: Path) -> Secret | None:
    """Like `checked_secret`, but None stands for the file that `AGIDB_KEY_FILE` names, if any."""
    if given is None:
        if not (named := os.environ.get(VARIABLE)):
            return None
        given = Path(named)
    return checked_secret(given, store)


def create(path: Path, *, keychain: bool) -> Path:
    """Write a new key file, private to its owner. With `keychain` it only names an entry there."""
    _outside(path, next((at for at in path.parents if (at / "meta.sqlite").exists()), None))
    key, entry = os.urandom(KEY_BYTES), f"key-{os.urandom(8).hex()}"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with open(descriptor, "w", encoding="ascii") as file:
                if keychain:
                    _ask_keychain("set_password", entry, key.hex())
                file.write(f"{_KEYCHAIN + entry if keychain else key.hex()}\n")
                file.flush()
                sync(descriptor)
        except BaseException:
            path.unlink()
            raise
        sync_folder(path.parent)
    except OSError as error:
        reason = "a key is never overwritten" if path.exists() else error.strerror
        raise InputError(f"{path} cannot be created ({reason}); name another file") from error
    return path


def is_exposed(path: Path) -> bool:
    """Whether anyone but its owner may use a key file."""
    return os.name == "posix" and bool(path.stat().st_mode & 0o77)


def _outside(path: Path, store: Path | None) -> Path:
    path = Path(os.path.expanduser(path))
    if store and Path(os.path.realpath(path)).is_relative_to(store):
        raise InputError(
            f"the key file {path} is inside the store, so whoever has the store would have the "
            "key; keep it elsewhere"
        )
    return path


def _decoded(content: bytes) -> str:
    """Decode a key file. The usual one is ASCII, and spares every start chardet's 24 MB."""
    return content.decode() if content.isascii() and b"\0" not in content else decode(content)


def _read(path: Path) -> Secret:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise EncryptionKeyError(
            f"the key file {_shown(path)} cannot be read ({error.strerror}); "
            "check its path and permissions"
        ) from None
    try:
        text = _decoded(content).strip() if len(content) <= _MAX_FILE_BYTES else ""
    except UnicodeError:  # whose message would quote the key
        text = ""
    if text.startswith(_PASSPHRASE):
        return text.removeprefix(_PASSPHRASE).lstrip()
    if text.startswith(_KEYCHAIN):
        text = _ask_keychain("get_password", text.removeprefix(_KEYCHAIN))
        if text is None:
            raise EncryptionKeyError(
                f"the keychain lacks the entry that {path} names; use the account and the machine "
                "on which it was made, or the recovery key"
            )
    if re.fullmatch(r"[0-9a-fA-F]{64}", text):
        return bytes.fromhex(text)
    raise EncryptionKeyError(
        f"{path} is not a key file, which holds 64 hexadecimal digits or `{_PASSPHRASE}` and a "
        "passphrase; make one with `agidb key create`"
    )


def _shown(path: Path) -> str:
    """Return a path for a message, without a key that was given in its place."""
    return re.sub(rf"[0-9a-fA-F]{{64}}|{_PASSPHRASE}.*", "[a key, not a path]", str(path))


def _ask_keychain(call: str, *arguments: str) -> Any:
    keyring = import_extra("keyring", "keychain", EncryptionKeyError)
    try:
        return getattr(keyring, call)(_SERVICE, *arguments)
    except keyring.errors.KeyringError as error:
        raise EncryptionKeyError(
            f"the system keychain cannot be used ({type(error).__name__}); unlock it or, on a "
            "machine without a desktop, use a plain key file"
        ) from error
