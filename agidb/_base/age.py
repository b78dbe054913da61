"""Files in the age format, which the `age` program opens without agidb.

A key stands for an X25519 identity, and its files are streamed. The library encrypts with a
passphrase only in one piece, so those files pass through memory.
"""

import hmac
import io
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import bech32
import pyrage

from agidb._base.key_files import Secret, given_or_default
from agidb.errors import EncryptionKeyError, InputError


def identity_of(key: bytes) -> str:
    """Return the text that `age --identity` takes. It opens exports, and not the store."""
    words = bech32.convertbits(hmac.digest(key, b"agidb age identity", "sha256"), 8, 5)
    return str(bech32.bech32_encode("age-secret-key-", words or [])).upper()


def write_identity(path: Path, key_file: Path | None) -> None:
    """Write a key's identity to a new file, private to its owner."""
    if not isinstance(key := given_or_default(key_file, path), bytes):
        raise InputError("name a key with --key-file; for a passphrase, `age` simply asks for it")
    try:
        with open(path, "x", encoding="ascii", opener=partial(os.open, mode=0o600)) as file:
            file.write(f"{identity_of(key)}\n")
    except OSError as error:
        raise InputError(f"{path} cannot be created ({error.strerror}); name another") from error


@contextmanager
def encrypting(file: IO[bytes], secret: Secret) -> Iterator[IO[bytes]]:
    """Yield a stream whose bytes reach `file` encrypted."""
    if isinstance(secret, str):
        yield (plain := io.BytesIO())
        file.write(pyrage.passphrase.encrypt(plain.getvalue(), secret))
        return
    recipients = [pyrage.x25519.Identity.from_str(identity_of(secret)).to_public()]
    try:
        with _piped("wb", lambda source: pyrage.encrypt_io(source, file, recipients)) as stream:
            yield stream
    except pyrage.EncryptError as error:
        raise OSError(str(error)) from error


@contextmanager
def decrypting(path: Path, secret: Secret) -> Iterator[io.BufferedReader]:
    """Yield a file's plain bytes. One that is damaged or cut short raises where that is reached."""
    with path.open("rb") as file:
        try:
            if isinstance(secret, str):
                yield io.BufferedReader(io.BytesIO(pyrage.passphrase.decrypt(file.read(), secret)))
                return
            identities = [pyrage.x25519.Identity.from_str(identity_of(secret))]
            with _piped("rb", lambda sink: pyrage.decrypt_io(file, sink, identities)) as stream:
                yield stream
        except (pyrage.DecryptError, OSError) as error:
            raise EncryptionKeyError(
                f"{path} cannot be decrypted ({error}); give the key that it was exported with, "
                "or if that is the one, copy or export the file again"
            ) from None


@contextmanager
def _piped(mode: str, work: Callable[[IO[bytes]], object]) -> Iterator[Any]:
    """Yield one end of a pipe while a thread does `work` on the other, and raise what that does."""
    reading, writing = os.pipe()
    own, other = (reading, writing) if mode == "rb" else (writing, reading)

    def run() -> None:
        with open(other, "wb" if mode == "rb" else "rb") as end:
            work(end)

    with ThreadPoolExecutor(1) as pool:
        worker, stream = pool.submit(run), open(own, mode)  # noqa: SIM115
        try:
            yield stream
        except Exception:
            if mode == "rb":  # a line that breaks off may be the sign of the thread's failure
                while stream.read(io.DEFAULT_BUFFER_SIZE):
                    pass
            else:
                with suppress(BrokenPipeError):
                    stream.close()
            worker.result()
            raise
        finally:
            with suppress(BrokenPipeError):
                stream.close()
        worker.result()
